"""Hugging Face pipelines, with their own scoring, length limit and tokenizer settings."""

from collections.abc import Mapping
from copy import copy, deepcopy
from dataclasses import dataclass
from inspect import signature
from typing import Any

from torch import nn

from auditkit.document import Text
from auditkit.errors import InputError
from auditkit.models.base import Model
from auditkit.models.copying import borrow
from auditkit.models.cutting import TokenCount
from auditkit.models.given import Given, is_a, is_from
from auditkit.models.head import Activation
from auditkit.models.serving import Serving, cut_for
from auditkit.models.stock import can_open
from auditkit.models.transformer import TransformerModel


def adapt_pipeline(given: Given) -> Model[Any]:
    if is_a(given.thing, "ZeroShotClassificationPipeline"):
        return _adapt_zero_shot(given)
    if not is_a(given.thing, "TextClassificationPipeline"):
        raise InputError(
            f"A {given.name} is no text classifier. Give a text-classification or zero-shot-classification pipeline, "
            "or a function that returns the classes' probabilities."
        )
    pipeline = _borrowed(given)
    network, tokenizer, options = pipeline.model, pipeline.tokenizer, pipeline._preprocess_params
    limit, strategy = _truncation(options, tokenizer)
    cut = cut_for(network, tokenizer, limit, strategy)
    if not is_from(pipeline, "transformers") or not can_open(network, tokenizer):
        names = [str(name) for _, name in sorted(network.config.id2label.items())]
        return given.as_function(_Classifying(pipeline), names, cut=cut, count=TokenCount(tokenizer))

    def scores(text: Text) -> list[float]:
        # The pipeline answers by name, and a config may use one name twice.
        names, network.config.id2label = network.config.id2label, range(network.config.num_labels)
        try:
            (row,) = pipeline([_as_input(text)], top_k=None, batch_size=1, num_workers=0)
        finally:
            network.config.id2label = names
        return [each["score"] for each in sorted(row, key=lambda each: each["label"])]

    serving = Serving("the pipeline", scores, cut, _activation(pipeline), options, truncates=cut.tokens == limit)
    return TransformerModel(network, tokenizer, given.settings, serving, pairs=given.pairs)


def _borrowed(given: Given) -> Any:
    """A copy around a network of our own. A user's subclass may do anything, so it is called as it is."""
    if not is_from(given.thing, "transformers") or not isinstance(given.thing.model, nn.Module):
        return given.thing
    own = copy(given.thing)
    own.model, own.tokenizer = borrow(own.model, given.settings), deepcopy(own.tokenizer)
    own.device = own.model.device
    return own


def _adapt_zero_shot(given: Given) -> Model[Any]:
    pipeline, settings = _borrowed(given), given.settings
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
    return given.with_settings(multi_label=independent, classes=None, output="probabilities").as_function(
        _ZeroShot(pipeline, labels, independent),
        labels if len(labels) > 1 else [f"not {labels[0]}", *labels],
        cut=cut_for(pipeline.model, pipeline.tokenizer, pipeline.tokenizer.model_max_length),
        count=TokenCount(pipeline.tokenizer, hypothesis),
    )


@dataclass(frozen=True)
class _ZeroShot:
    pipeline: Any
    labels: list[str]
    independent: bool

    def __call__(self, texts: list[str]) -> list[list[float]]:
        # It refuses the empty text, at which every deletion curve ends.
        spaced = [text or " " for text in texts]
        answers = self.pipeline(spaced, candidate_labels=self.labels, multi_label=self.independent)
        return [[each["scores"][each["labels"].index(label)] for label in self.labels] for each in answers]


@dataclass(frozen=True)
class _Classifying:
    pipeline: Any

    def __call__(self, texts: list[Text]) -> Any:
        # A subclass's own postprocess may take no arguments.
        arguments = signature(self.pipeline.postprocess).parameters.values()
        has_top_k = any(each.name == "top_k" or each.kind is each.VAR_KEYWORD for each in arguments)
        return self.pipeline([_as_input(text) for text in texts], **({"top_k": None} if has_top_k else {}))


def _as_input(text: Text) -> Any:
    return text if isinstance(text, str) else {"text": text[0], "text_pair": text[1]}


def _truncation(options: Mapping[str, Any], tokenizer: Any) -> tuple[int | None, str]:
    """The limit and the strategy, as a tokenizer reads its arguments. No limit where it does not truncate."""
    asked, limit = options.get("truncation"), options.get("max_length")
    if asked is None:
        asked = limit is not None and not options.get("padding")
    strategy = "longest_first" if asked is True else getattr(asked, "value", asked)
    if not asked or strategy == "do_not_truncate":
        return None, "longest_first"
    return limit or tokenizer.model_max_length, str(strategy)


def _activation(pipeline: Any) -> Activation:
    config, chosen = pipeline.model.config, pipeline._postprocess_params.get("function_to_apply")
    if chosen is not None:
        return chosen.value
    if config.problem_type == "regression":
        return "none"
    return "sigmoid" if config.problem_type == "multi_label_classification" or config.num_labels == 1 else "softmax"
