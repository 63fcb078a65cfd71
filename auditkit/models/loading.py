"""From whatever a user calls their model to an adapter. torch is imported only for a model that needs it."""

from pathlib import Path
from typing import Any

from auditkit.errors import InputError
from auditkit.models.base import Model
from auditkit.models.estimators import adapt_estimator, adapt_setfit
from auditkit.models.given import Given, is_a, is_from
from auditkit.models.tabular import Layout
from auditkit.plugins import is_file_reference, is_pickle, is_url, load_reference, referenced_file
from auditkit.settings.model import ModelSettings

REQUEST_SECONDS = 120


def load_model(
    settings: ModelSettings,
    given: object | None = None,
    *,
    pairs: bool = False,
    timeout: float | None = REQUEST_SECONDS,
    layout: Layout | None = None,
) -> Model[Any]:
    """`given` is a Python object, which takes the place of `settings.name`. `timeout` is for a request to a URL."""
    model = _load(settings, given, pairs, timeout, layout)
    if settings.output == "labels" and not model.only_labels:
        raise InputError(f"{model.name} gives scores, so drop model.output=labels.")
    if layout and layout.types and not model.table:
        raise InputError(f"data.context_columns needs a pipeline or a function, and {model.name} takes only texts.")
    if settings.label is not None:
        model.name_label(settings.label)
    if model.multi_label:
        explained = "each document's highest" if model.label is None else repr(model.classes[model.label])
        model.notices.append(
            f"The model's {len(model.classes)} outputs are read as independent labels, and {explained} is explained. "
            "model.label chooses one."
        )
    return model


def _load(
    settings: ModelSettings, given: object | None, pairs: bool, timeout: float | None, layout: Layout | None
) -> Model[Any]:
    if given is None and settings.name and is_url(settings.name):
        from auditkit.models.served.model import ServedModel

        return ServedModel(settings.name, settings, pairs=pairs, timeout=timeout)
    for key in ("prompt", "system_prompt", "served_name", "body"):
        if getattr(settings, key) is not None:
            raise InputError(f"model.{key} is for a served model, whose name is a URL that begins with http.")
    if given is not None:
        return _adapt(Given(given, getattr(given, "__name__", type(given).__name__), settings, pairs, layout=layout))
    if not settings.name:
        raise InputError(
            "This data set has no default model. Name one with --model HUB_ID, FOLDER or file.py:function."
        )
    if is_file_reference(settings.name):
        # One file may hold two models that answer the probe alike.
        source = referenced_file(settings.name).read_bytes() + settings.name.rpartition(":")[2].encode()
        return _adapt(Given(load_reference(settings.name), settings.name, settings, pairs, source, layout))
    return _load_saved(settings.name, settings, pairs, layout)


def _load_saved(name: str, settings: ModelSettings, pairs: bool, layout: Layout | None) -> Model[Any]:
    from auditkit.models.hub import locate_model
    from auditkit.models.pickles import SETFIT_HEAD, load_pickle, load_setfit

    if is_pickle(name):
        thing, source = load_pickle(Path(name).expanduser())
        return _adapt(Given(thing, name, settings, pairs, source, layout))
    place = locate_model(name)
    if SETFIT_HEAD in place.files:
        model = adapt_setfit(Given(load_setfit(place.name, settings), name, settings, pairs))
    else:
        from auditkit.models.checkpoint import open_checkpoint

        model = open_checkpoint(name, place, settings, pairs)
    model.notices += filter(None, [place.notice])
    return model


def wraps_network(thing: Any) -> bool:
    """Whether it is a library's own wrapper, whose way of serving a network auditkit follows."""
    is_pair = isinstance(thing, tuple) and len(thing) == 2 and hasattr(thing[0], "get_input_embeddings")
    is_textattack = is_from(thing, "textattack") and is_a(thing, "PyTorchModelWrapper")
    return is_pair or is_textattack or is_a(thing, "CrossEncoder") or _is_pipeline(thing)


def _is_pipeline(thing: Any) -> bool:
    is_stock = is_a(thing, "Pipeline") and is_from(thing, "transformers")
    return is_stock or is_a(thing, "TextClassificationPipeline") or is_a(thing, "ZeroShotClassificationPipeline")


def _adapt(given: Given) -> Model[Any]:
    thing, output = given.thing, given.settings.output
    if wraps_network(thing):
        return _adapt_wrapper(given)
    if is_a(thing, "SetFitModel"):
        return adapt_setfit(given)
    if hasattr(thing, "get_input_embeddings"):
        raise InputError(f"Give the tokenizer with {given.name}, as a pair: (model, tokenizer).")
    if hasattr(thing, "predict") and output == "labels":
        return adapt_estimator(given, thing, thing.predict)
    if hasattr(thing, "predict_proba"):
        return adapt_estimator(given, thing, thing.predict_proba)
    if hasattr(thing, "predict") and output == "regression":
        return given.as_function(thing.predict)
    if hasattr(thing, "decision_function") and output == "logits":
        return adapt_estimator(given, thing, thing.decision_function)
    if callable(thing):
        # A pipeline's bound predict_proba still knows its classes.
        return adapt_estimator(given, getattr(thing, "__self__", thing), thing)
    raise InputError(
        f"{given.name} is a {type(thing).__name__}, which cannot be called and has no predict_proba. For a regressor "
        "set model.output=regression; to read a decision_function as logits, model.output=logits; for labels alone, "
        "model.output=labels."
    )


def _adapt_wrapper(given: Given) -> Model[Any]:
    from auditkit.models import pipelines, wrappers

    if isinstance(given.thing, tuple):
        return wrappers.adapt_pair(given)
    if _is_pipeline(given.thing):
        return pipelines.adapt_pipeline(given)
    return (
        wrappers.adapt_cross_encoder(given) if is_a(given.thing, "CrossEncoder") else wrappers.adapt_textattack(given)
    )
