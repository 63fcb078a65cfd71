"""The other objects in which networks are served: a pair with the tokenizer, CrossEncoder and TextAttack's wrappers."""

import os
from copy import copy, deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax
from torch import nn

from auditkit.acceleration import choose_device
from auditkit.arrays import Floats
from auditkit.document import Text
from auditkit.errors import InputError
from auditkit.models.base import Model
from auditkit.models.copying import borrow, is_quantised
from auditkit.models.cutting import Cut, TokenCount
from auditkit.models.function import Function
from auditkit.models.given import Given, is_a, is_from
from auditkit.models.head import Activation
from auditkit.models.serving import Serving, bare_serving, cut_for
from auditkit.models.stock import can_open, check_classifier
from auditkit.models.transformer import TransformerModel


def adapt_pair(given: Given) -> Model[Any]:
    network, tokenizer = borrow(given.thing[0], given.settings), deepcopy(given.thing[1])
    check_classifier(network)
    return TransformerModel(network, tokenizer, given.settings, bare_serving(network, tokenizer), pairs=given.pairs)


def adapt_cross_encoder(given: Given) -> Model[Any]:
    if not given.pairs:
        raise InputError(
            "A CrossEncoder scores pairs of texts. Name the second text's column with --set data.pair_column=NAME."
        )
    is_stock = is_from(given.thing, "sentence_transformers") and isinstance(given.thing.model, nn.Module)
    encoder = borrow(given.thing, given.settings) if is_stock else given.thing
    network, tokenizer = encoder.model, encoder.tokenizer
    cut = cut_for(network, tokenizer, tokenizer.model_max_length)
    activations: dict[type, Activation] = {nn.Sigmoid: "sigmoid", nn.Identity: "none"}
    activation = activations.get(type(encoder.activation_fn))
    # It may also be a chain of modules, or put a prompt before the texts.
    does_more = getattr(encoder, "default_prompt_name", None) or len(getattr(encoder, "_modules", ())) > 2
    if does_more or not (is_stock and activation and can_open(network, tokenizer)):
        return given.as_function(encoder.predict, cut=cut, count=TokenCount(tokenizer))

    def scores(text: Text) -> Any:
        return encoder.predict([text], show_progress_bar=False)

    serving = Serving("the CrossEncoder", scores, cut, activation, truncates=cut.tokens == tokenizer.model_max_length)
    return TransformerModel(network, tokenizer, given.settings, serving, pairs=True)


def adapt_textattack(given: Given) -> Model[Any]:
    wrapper = copy(given.thing)
    if isinstance(wrapper.model, nn.Module):
        wrapper.model = borrow(wrapper.model, _on_accelerator(given).settings)
    if not is_a(wrapper, "HuggingFaceModelWrapper"):
        return _adapt_word_model(given, wrapper)
    network, tokenizer = wrapper.model, deepcopy(wrapper.tokenizer)
    check_classifier(network)
    limit = 512 if tokenizer.model_max_length == int(1e30) else tokenizer.model_max_length
    cut, count = cut_for(network, tokenizer, limit), TokenCount(tokenizer)
    wrapper.tokenizer = deepcopy(tokenizer)
    if not can_open(network, tokenizer):
        return given.as_function(_scoring(wrapper, given), cut=cut, count=count)

    def scores(text: Text) -> Any:
        # It pads every text to the limit, which may be 100,000 tokens. A little padding shows as much.
        wrapper.tokenizer.model_max_length = min(cut.tokens, count(text) + 8)
        return wrapper([text])

    serving = Serving("TextAttack's wrapper", scores, cut, truncates=True)
    return TransformerModel(network, tokenizer, given.settings, serving, pairs=given.pairs)


def _on_accelerator(given: Given) -> Given:
    """TextAttack's command loads a model on the CPU, and later moves the networks that it can see. Ours it cannot."""
    network = given.thing.model
    stays = not all(each.is_cpu for each in network.parameters()) or is_quantised(network)
    if given.settings.device != "auto" or stays:
        return given
    return given.with_settings(device=str(choose_device(os.environ.get("TA_DEVICE", "auto"))))


@dataclass(frozen=True)
class AsProbabilities:
    """TextAttack's convention for a wrapper's scores: rows that do not sum to 1 are logits."""

    wrapper: Any

    def __call__(self, texts: list[Any]) -> Floats:
        answer = self.wrapper(texts)
        scores = np.asarray(answer.detach().cpu() if hasattr(answer, "detach") else answer, dtype=float)
        are_logits = scores.ndim == 2 and scores.shape[1] > 1 and not np.allclose(scores.sum(axis=1), 1, atol=1e-4)
        return softmax(scores, axis=1) if are_logits else scores


def _adapt_word_model(given: Given, wrapper: Any) -> Model[Any]:
    """Such as TextAttack's LSTM and CNN, whose tokenizer keeps so many words between spaces."""
    function = _scoring(wrapper, given)
    if not is_a(wrapper.tokenizer, "GloveTokenizer"):
        return given.as_function(function)
    return given.as_function(function, cut=Cut(wrapper.tokenizer.model_max_length), count=_count_words)


def _scoring(wrapper: Any, given: Given) -> Function:
    """The user's word on what the scores are outweighs the convention."""
    settings = given.settings
    return wrapper if settings.wants_multi_label or settings.output == "logits" else AsProbabilities(wrapper)


def _count_words(text: Text) -> int:
    return len(str(text).split())
