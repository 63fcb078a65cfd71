"""How a network is served, and the check that our scores are the served ones."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from scipy.special import expit, softmax

from auditkit.arrays import Floats
from auditkit.document import Text
from auditkit.errors import InputError, describe
from auditkit.models.cutting import NO_LIMIT, Cut
from auditkit.models.head import Activation
from auditkit.models.stock import classifier_in, takes
from auditkit.models.tokens import Tokens

_PROBES = ("A good, warm film.", "NOT bad:  the café's 2 plots\nwere dull! 😡", "")
_FILLER = "the film was good but the plot is slow and I liked it , a weak ending with great music"
# A longer probe would cost more than the rest of the loading.
_LONGEST_PROBE = 1024
_REPEATS = 8


@dataclass(frozen=True)
class Serving:
    """What a wrapper does around its network."""

    # For messages, such as "the pipeline".
    name: str
    # Its own answer for one text, in the order of the network's outputs.
    scores: Callable[[Text], Any]
    cut: Cut
    # What it applies to the logits. None for one that hands them on and leaves their meaning to the config.
    activation: Activation | None = None
    # What it tells the tokenizer.
    options: Mapping[str, Any] = field(default_factory=dict)
    # It cuts a longer text itself, so a probe can show where.
    truncates: bool = False


def bare_serving(network: Any, tokenizer: Any) -> Serving:
    """A network that comes without a wrapper is served as transformers' documentation has it."""
    cut = cut_for(network, tokenizer, tokenizer.model_max_length)

    def scores(text: Text) -> Any:
        fields = (text,) if isinstance(text, str) else text
        inputs = tokenizer(*([each] for each in fields), return_tensors="pt")
        if not has_segments(network, tokenizer, {}):
            inputs.pop("token_type_ids", None)
        if not takes(network, "attention_mask"):
            inputs.pop("attention_mask", None)
        return network(**inputs.to(network.device)).logits

    return Serving("transformers", scores, cut)


def cut_for(network: Any, tokenizer: Any, limit: float | None, strategy: str = "longest_first") -> Cut:
    """The wrapper's limit, or the network's own if that is lower."""
    positions = getattr(network.config, "max_position_embeddings", None) or -1
    # RoBERTa spends its first positions on padding.
    body = getattr(classifier_in(network), "base_model", None)
    reserved = getattr(getattr(body, "embeddings", None), "padding_idx", None)
    if positions > 0 and reserved is not None:
        positions -= reserved + 1
    # PEFT's prompt tuning puts tokens of its own before the text.
    positions -= getattr(getattr(network, "active_peft_config", None), "num_virtual_tokens", 0)
    tokens = min(int(limit or NO_LIMIT), positions if positions > 0 else NO_LIMIT)
    return Cut(tokens, tokenizer.truncation_side == "left", strategy)


def has_segments(network: Any, tokenizer: Any, options: Mapping[str, Any]) -> bool:
    asked = options.get("return_token_type_ids")
    given = "token_type_ids" in tokenizer.model_input_names if asked is None else asked
    return given and takes(network, "token_type_ids") and getattr(network.config, "type_vocab_size", 2) > 1


@dataclass
class Comparison:
    """Holds our logits against the wrapper's scores. Texts are cut at a token here, as the wrapper cuts them."""

    serving: Serving
    tokens: Tokens
    logits: Callable[[bytes], Floats]
    tolerance: float
    # The inputs that reached the network, through the wrapper or through us.
    probes: list[bytes] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    noise: float = 0.0

    def run(self, pairs: bool) -> None:
        refusal, compared = "", False
        for text in self._texts(pairs):
            try:
                theirs = self._theirs(text)
            except Exception as error:
                # A decoder refuses the empty text, for one.
                refusal = refusal or describe(error)
                continue
            self._compare(text, theirs)
            compared = True
        if not compared:
            raise InputError(
                f"The model's scores cannot be checked, since {self.serving.name} failed on every probe text "
                f"({refusal}). Correct that, or give a function that calls the model as you serve it."
            )
        if self.noise:
            self.notices.append(
                f"The model's answers vary from call to call, by up to {self.noise:.2g} on the same text. That noise "
                "is part of every figure, and the run cannot be repeated exactly."
            )

    def _texts(self, pairs: bool) -> list[Text]:
        """The longest first, since BigBird changes its attention for good after a short one."""
        serving, limit = self.serving, self.serving.cut.tokens
        words = _FILLER.split()
        past_the_limit = [" ".join((words * limit)[: limit + 7])] if limit <= _LONGEST_PROBE else []
        with_own_tokens = [f"{' a good '.join(self.tokens.special[:8])} film"]
        firsts = (*past_the_limit, " ".join(words * 3), *with_own_tokens, *_PROBES)
        texts: list[Text] = [(first, "I liked it, and the cast is fine") if pairs else first for first in firsts]
        fitting = [text for text in texts if serving.truncates or self.tokens.count(text) <= limit]
        return sorted(fitting, key=self.tokens.count, reverse=True) or [("a", "a") if pairs else "a"]

    def _theirs(self, text: Text) -> Floats:
        encoded = self.tokens.encode_cut(text, self.serving.cut)
        with torch.no_grad():
            scores = torch.as_tensor(self.serving.scores(text)).cpu().double().numpy().ravel()
        self.probes.append(encoded)
        if not np.isfinite(scores).all():
            raise ValueError("it returned NaN or infinity")
        return scores

    def _ours(self, text: Text) -> Floats:
        encoded = self.tokens.encode_cut(text, self.serving.cut)
        self.probes.append(encoded)
        activate = {"softmax": softmax, "sigmoid": expit}.get(self.serving.activation or "none", np.asarray)
        return activate(self.logits(encoded))

    def _gap_beyond_noise(self, text: Text) -> float:
        """Ask both several times, and return how far apart their answers lie beyond the spread of the wrapper's."""
        theirs = np.array([self._theirs(text) for _ in range(_REPEATS)])
        ours = np.array([self._ours(text) for _ in range(_REPEATS)])
        spread = float(np.ptp(theirs, axis=0).max())
        if spread > 1e-5:
            self.noise = max(self.noise, spread)
        apart = np.maximum(ours.min(axis=0) - theirs.max(axis=0), theirs.min(axis=0) - ours.max(axis=0))
        return float(apart.max()) - spread

    def _compare(self, text: Text, theirs: Floats) -> None:
        ours = self._ours(text)
        gap = np.abs(ours - theirs).max() if ours.shape == theirs.shape else np.inf
        allowed = self.tolerance * max(1.0, np.abs(theirs).max())
        if gap > allowed and (gap == np.inf or self._gap_beyond_noise(text) > allowed):
            size = self.tokens.count(text)
            shown = repr(text) if len(repr(text)) < 100 else f"a text of {size} tokens"
            raise InputError(
                f"auditkit would not audit the model that you serve. For {shown}, {self.serving.name} gives "
                f"{_listed(theirs)} and auditkit {_listed(ours)}: they differ by {gap:.2g}, and {allowed:.2g} is "
                "allowed. Something is done to the texts or the scores that auditkit does not follow. Give a function "
                "that calls the model as you do, such as `lambda texts: pipe(texts, top_k=None)`."
            )


def _listed(scores: Floats) -> str:
    return f"[{', '.join(f'{score:.4g}' for score in scores[:8])}{', …' if len(scores) > 8 else ''}]"
