"""How a network is served, and the check that our scores agree with the served ones."""

import reprlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import torch
from scipy.special import expit, softmax

from auditkit.arrays import Floats
from auditkit.document import Text
from auditkit.errors import InputError, describe
from auditkit.models.cutting import Cut
from auditkit.models.networks import cut_for, has_segments, takes
from auditkit.models.tokens import Tokens

Activation = Literal["softmax", "sigmoid", "none"]

_PROBES = ("A good, warm film.", "NOT bad:  the café's 2 plots\nwere dull! 😡", "")
_FILLER = "the film was good but the plot is slow and I liked it , a weak ending with great music"
# A longer probe would cost more than the rest of the loading.
_LONGEST_PROBE = 1024
# So often a text is scored to tell noise from a mismatch.
_REPEATS = 8


@dataclass(frozen=True)
class Serving:
    """What a wrapper does around its network. The network is ours to hook, in evaluation mode and on its device."""

    # For messages, such as "the pipeline".
    name: str
    network: Any
    tokenizer: Any
    # Its own answer for a list of one text, in the order of the network's outputs.
    scores: Callable[[list[Text]], Any]
    cut: Cut
    # The tokens at which it cuts a text itself, if it does.
    limit: int | None = None
    # What it applies to the logits. None for one that hands them on and leaves their meaning to the config.
    activation: Activation | None = None
    # What it tells the tokenizer.
    options: Mapping[str, Any] = field(default_factory=dict)


def bare_serving(network: Any, tokenizer: Any) -> Serving:
    """A network that comes without a wrapper is served as transformers' documentation has it."""

    def scores(texts: list[Text]) -> Any:
        segments, mask = has_segments(network, tokenizer, {}), takes(network, "attention_mask")
        inputs = tokenizer(texts, return_tensors="pt", return_token_type_ids=segments, return_attention_mask=mask)
        return network(**inputs.to(network.device)).logits

    return Serving("transformers", network, tokenizer, scores, cut_for(network, tokenizer, tokenizer.model_max_length))


def check_agreement(
    serving: Serving, tokens: Tokens, logits: Callable[[bytes], Floats], tolerance: float, pairs: bool
) -> float:
    """Raise InputError unless our `logits` give the wrapper's scores on some probe texts.

    Return how far the wrapper's own answers to one text differ, where that explains a gap.
    """
    noises, refusals = [], []
    for text in _probe_texts(serving, tokens, pairs):
        try:
            noises.append(_compare(serving, text, tokens, logits, tolerance))
        except InputError:
            raise
        except Exception as error:
            # A decoder refuses the empty text, for one.
            refusals.append(describe(error))
    if not noises:
        raise InputError(
            f"The model's scores cannot be checked, since {serving.name} failed on every probe text "
            f"({refusals[0]}). Correct that, or give a function that calls the model as you serve it."
        )
    return max(noises)


def _probe_texts(serving: Serving, tokens: Tokens, pairs: bool) -> list[Text]:
    """The longest comes first, since BigBird changes its attention for good after a short one."""
    limit, words = serving.cut.tokens, _FILLER.split()
    past_the_limit = [" ".join((words * limit)[: limit + 7])] if limit <= _LONGEST_PROBE else []
    with_own_tokens = f"{' a good '.join(tokens.special[:8])} film"
    firsts = (*past_the_limit, " ".join(words * 3), with_own_tokens, *_PROBES)
    texts: list[Text] = [(first, "I liked it, and the cast is fine") if pairs else first for first in firsts]
    fitting = [text for text in texts if serving.limit == limit or tokens.count(text) <= limit]
    return sorted(fitting, key=tokens.count, reverse=True) or [("a", "a") if pairs else "a"]


def _compare(
    serving: Serving, text: Text, tokens: Tokens, logits: Callable[[bytes], Floats], tolerance: float
) -> float:
    """Score the text in both ways, several times if they differ. Return the spread of the wrapper's answers."""
    encoded = tokens.encode_cut(text, serving.cut)
    activate = {"softmax": softmax, "sigmoid": expit}.get(serving.activation or "none", np.asarray)
    for repeats in (1, _REPEATS):
        theirs = np.array([_served_scores(serving, text) for _ in range(repeats)])
        ours = np.array([activate(logits(encoded)) for _ in range(repeats)])
        spread = np.ptp(theirs, axis=0).max()
        gap = np.maximum(ours.min(axis=0) - theirs.max(axis=0), theirs.min(axis=0) - ours.max(axis=0)).max()
        allowed = tolerance * max(1.0, np.abs(theirs).max())
        if gap - spread <= allowed:
            return spread
    shown = repr(text) if len(repr(text)) < 100 else f"a text of {tokens.count(text)} tokens"
    served, own = (reprlib.repr(scores[0].round(4).tolist()) for scores in (theirs, ours))
    raise InputError(
        f"auditkit would not audit the model that you serve. For {shown}, {serving.name} gives {served} and auditkit "
        f"{own}: they differ by {gap:.2g}, and {allowed:.2g} is allowed. Something is done to the texts or the scores "
        "that auditkit does not follow. Give a function that calls the model as you do, such as "
        "`lambda texts: pipe(texts, top_k=None)`."
    )


@torch.no_grad()
def _served_scores(serving: Serving, text: Text) -> Floats:
    scores = torch.as_tensor(serving.scores([text])).cpu().double().numpy().ravel()
    if len(scores) != serving.network.config.num_labels or not np.isfinite(scores).all():
        raise ValueError("it did not return a finite score for each of the network's outputs")
    return scores
