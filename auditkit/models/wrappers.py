"""The objects in which networks are served: pipelines, CrossEncoder, TextAttack's wrappers and (model, tokenizer).

Where a wrapper's scoring, length limit and tokenizer settings can be followed, auditkit runs the network itself. Any
other wrapper is called as a function.
"""

import os
from collections.abc import Sequence
from copy import copy, deepcopy
from dataclasses import dataclass
from functools import partial
from inspect import signature
from typing import Any

import numpy as np
from scipy.special import softmax
from torch import nn

from auditkit.acceleration import choose_device
from auditkit.arrays import Floats
from auditkit.document import Text
from auditkit.errors import InputError
from auditkit.models.agreement import Activation, Serving, bare_serving
from auditkit.models.base import Given, Model, is_a, is_from
from auditkit.models.cutting import Cut, TokenCount
from auditkit.models.function import Function, FunctionModel
from auditkit.models.networks import borrow, check_classifier, cut_for, is_classifier, is_quantised
from auditkit.models.transformer import TransformerModel


def adapt_wrapper(given: Given) -> Model[Any]:
    """Return the adapter for an object that `wraps_network` has recognised."""
    if isinstance(given.thing, tuple):
        network = borrow(given.thing[0], given.settings)
        check_classifier(network)
        return TransformerModel(given, bare_serving(network, deepcopy(given.thing[1])))
    if is_a(given.thing, "TextClassificationPipeline"):
        return _adapt_pipeline(given)
    if is_a(given.thing, "ZeroShotClassificationPipeline"):
        return _adapt_zero_shot(given)
    if is_a(given.thing, "CrossEncoder"):
        return _adapt_cross_encoder(given)
    if is_a(given.thing, "PyTorchModelWrapper"):
        return _adapt_textattack(given)
    raise InputError(
        f"A {given.name} is no text classifier. Give a text-classification or zero-shot-classification pipeline, "
        "or a function that returns the classes' probabilities."
    )


def _open(given: Given, serving: Serving, is_followed: bool, call: Function, classes: Sequence[str] = ()) -> Model[Any]:
    """Run the network ourselves if we can, and if the wrapper's work `is_followed`. Otherwise `call` the wrapper."""
    can_run = isinstance(serving.network, nn.Module) and getattr(serving.tokenizer, "is_fast", False)
    if is_followed and can_run and is_classifier(serving.network):
        return TransformerModel(given, serving)
    return FunctionModel(given, call, classes, serving.cut, TokenCount(serving.tokenizer))


def _adapt_pipeline(given: Given) -> Model[Any]:
    pipeline = _borrow_pipeline(given)
    network, tokenizer, options = pipeline.model, pipeline.tokenizer, pipeline._preprocess_params
    _, truncation, limit, _ = tokenizer._get_padding_truncation_strategies(**options | {"verbose": False})
    limit, strategy = (None, Cut.strategy) if truncation == "do_not_truncate" else (limit, truncation.value)
    cut = cut_for(network, tokenizer, limit, strategy)

    def scores(texts: list[Text]) -> list[float]:
        # The pipeline answers by name, and a config may use one name twice.
        names, network.config.id2label = network.config.id2label, range(network.config.num_labels)
        try:
            (row,) = _classify(pipeline, texts, batch_size=1, num_workers=0)
        finally:
            network.config.id2label = names
        return [each["score"] for each in sorted(row, key=lambda each: each["label"])]

    serving = Serving("the pipeline", network, tokenizer, scores, cut, limit, _activation(pipeline), options)
    names = [name for _, name in sorted(network.config.id2label.items())]
    return _open(given, serving, is_from(pipeline, "transformers"), partial(_classify, pipeline), names)


def _borrow_pipeline(given: Given) -> Any:
    """Return a copy around a network of our own. A user's subclass may do anything, so it is returned as it is."""
    if not is_from(given.thing, "transformers") or not isinstance(given.thing.model, nn.Module):
        return given.thing
    own = copy(given.thing)
    own.model, own.tokenizer = borrow(own.model, given.settings), deepcopy(own.tokenizer)
    own.device = own.model.device
    return own


def _classify(pipeline: Any, texts: list[Text], **options: Any) -> Any:
    # A subclass's own postprocess may take no arguments.
    arguments = signature(pipeline.postprocess).parameters.values()
    if any(each.name == "top_k" or each.kind is each.VAR_KEYWORD for each in arguments):
        options["top_k"] = None
    inputs = [text if isinstance(text, str) else {"text": text[0], "text_pair": text[1]} for text in texts]
    return pipeline(inputs, **options)


def _activation(pipeline: Any) -> Activation:
    config, chosen = pipeline.model.config, pipeline._postprocess_params.get("function_to_apply")
    if chosen is not None:
        return getattr(chosen, "value", chosen)
    if config.problem_type == "regression":
        return "none"
    return "sigmoid" if config.problem_type == "multi_label_classification" or config.num_labels == 1 else "softmax"


def _adapt_zero_shot(given: Given) -> Model[Any]:
    pipeline, settings = _borrow_pipeline(given), given.settings
    own = pipeline._preprocess_params.get("candidate_labels")
    labels = list(settings.classes or own or ())
    if not labels:
        raise InputError(
            "A zero-shot pipeline needs its labels. Build it with candidate_labels=[…], or name them with "
            "--set model.classes=A,B."
        )
    if own and set(own) != set(labels):
        raise InputError(f"The pipeline's labels are {own}, so model.classes cannot name others.")
    if given.pairs:
        raise InputError("A zero-shot pipeline takes single texts, not pairs.")
    independent = settings.multi_label
    if independent is None:
        independent = bool(pipeline._postprocess_params.get("multi_label"))
    template = pipeline._preprocess_params.get("hypothesis_template", "This example is {}.")
    # The text must fit beside each label's hypothesis.
    hypothesis = max((template.format(label) for label in labels), key=TokenCount(pipeline.tokenizer))
    given = given.with_settings(multi_label=independent, classes=None, output="probabilities")
    function = partial(_zero_shot, pipeline, labels, independent)
    cut = cut_for(pipeline.model, pipeline.tokenizer, pipeline.tokenizer.model_max_length)
    classes = labels if len(labels) > 1 else [f"not {labels[0]}", *labels]
    return FunctionModel(given, function, classes, cut, TokenCount(pipeline.tokenizer, hypothesis))


def _zero_shot(pipeline: Any, labels: list[str], independent: bool, texts: list[str]) -> list[list[float]]:
    # It refuses the empty text, at which every deletion curve ends.
    answers = pipeline([text or " " for text in texts], candidate_labels=labels, multi_label=independent)
    return [[each["scores"][each["labels"].index(label)] for label in labels] for each in answers]


def _adapt_cross_encoder(given: Given) -> Model[Any]:
    if not given.pairs:
        raise InputError("A CrossEncoder scores pairs of texts. Name the second's column: --set data.pair_column=NAME")
    is_stock = is_from(given.thing, "sentence_transformers") and isinstance(given.thing.model, nn.Module)
    encoder = borrow(given.thing, given.settings) if is_stock else given.thing
    network, tokenizer = encoder.model, encoder.tokenizer
    cut = cut_for(network, tokenizer, tokenizer.model_max_length)
    activations: dict[type, Activation] = {nn.Sigmoid: "sigmoid", nn.Identity: "none"}
    activation = activations.get(type(encoder.activation_fn))
    # It may also be a chain of modules, or put a prompt before the texts.
    does_more = getattr(encoder, "default_prompt_name", None) or len(getattr(encoder, "_modules", ())) > 2
    scores = partial(encoder.predict, show_progress_bar=False)
    serving = Serving("the CrossEncoder", network, tokenizer, scores, cut, tokenizer.model_max_length, activation)
    return _open(given, serving, is_stock and activation is not None and not does_more, encoder.predict)


def _adapt_textattack(given: Given) -> Model[Any]:
    wrapper, settings = copy(given.thing), given.settings
    if isinstance(wrapper.model, nn.Module):
        # TextAttack's command loads a model on the CPU, and later moves the networks that it can see. Ours it cannot.
        can_move = all(each.is_cpu for each in wrapper.model.parameters()) and not is_quantised(wrapper.model)
        if settings.device == "auto" and can_move:
            settings = given.with_settings(device=str(choose_device(os.environ.get("TA_DEVICE", "auto")))).settings
        wrapper.model = borrow(wrapper.model, settings)
    # The user's word on what the scores are outweighs TextAttack's convention.
    function = wrapper if settings.wants_multi_label or settings.output == "logits" else AsProbabilities(wrapper)
    if is_a(wrapper.tokenizer, "GloveTokenizer"):
        # That of TextAttack's LSTM and CNN keeps so many words between spaces.
        return FunctionModel(given, function, cut=Cut(wrapper.tokenizer.model_max_length), count=_count_words)
    if not is_a(wrapper, "HuggingFaceModelWrapper"):
        return FunctionModel(given, function)
    network, tokenizer = wrapper.model, deepcopy(wrapper.tokenizer)
    check_classifier(network)
    limit = 512 if tokenizer.model_max_length == int(1e30) else tokenizer.model_max_length
    cut, count = cut_for(network, tokenizer, limit), TokenCount(tokenizer)
    wrapper.tokenizer = deepcopy(tokenizer)

    def scores(texts: list[Text]) -> Any:
        # It pads every text to the limit, which may be 100,000 tokens. A little padding shows as much.
        wrapper.tokenizer.model_max_length = min(cut.tokens, count(texts[0]) + 8)
        return wrapper(texts)

    return _open(given, Serving("TextAttack's wrapper", network, tokenizer, scores, cut, cut.tokens), True, function)


@dataclass(frozen=True)
class AsProbabilities:
    """TextAttack's convention for a wrapper's scores: rows that do not sum to 1 are logits."""

    wrapper: Any

    def __call__(self, texts: list[Any]) -> Floats:
        answer = self.wrapper(texts)
        scores = np.asarray(answer.detach().cpu() if hasattr(answer, "detach") else answer, dtype=float)
        are_logits = scores.ndim == 2 and scores.shape[1] > 1 and not np.allclose(scores.sum(axis=1), 1, atol=1e-4)
        return softmax(scores, axis=1) if are_logits else scores


def _count_words(text: Text) -> int:
    return len(str(text).split())
