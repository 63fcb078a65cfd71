"""From whatever a user calls their model to an adapter. torch is imported only for a model that needs it."""

import hashlib
from dataclasses import replace
from pathlib import Path
from typing import Any

from auditkit.errors import InputError, refusing
from auditkit.models.base import Given, Model, is_a, is_from
from auditkit.models.estimators import adapt_estimator, adapt_setfit, load_setfit
from auditkit.models.tabular import Layout
from auditkit.plugins import is_file_reference, is_pickle, is_url, load_reference, referenced_file
from auditkit.settings.model import ModelSettings

REQUEST_SECONDS = 120
# For a value of model.output: the methods of an estimator that may give it, in order of preference.
_METHODS = {
    "labels": ["predict", "predict_proba"],
    "regression": ["predict_proba", "predict"],
    "logits": ["predict_proba", "decision_function"],
}


def load_model(
    settings: ModelSettings,
    given: object | None = None,
    *,
    pairs: bool = False,
    timeout: float | None = REQUEST_SECONDS,
    layout: Layout | None = None,
) -> Model[Any]:
    """Return the adapter for the object that is `given`, or else for what `settings.name` names.

    `timeout` is for a request to a URL, and `layout` describes the data for a model that takes a DataFrame.
    """
    name = (settings.name or "") if given is None else getattr(given, "__name__", type(given).__name__)
    wanted = Given(given, name, settings, pairs, layout=layout)
    model = _open_url(wanted, timeout) if given is None and is_url(name) else _load(wanted)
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


def _open_url(given: Given, timeout: float | None) -> Model[Any]:
    from auditkit.models.served import chat, client, inference

    settings, server = given.settings, client.Client(given.name, given.settings, timeout)
    is_prompted = settings.prompt is not None or settings.output == "labels"
    if is_prompted or server.url.path.rstrip("/").endswith("/completions"):
        return chat.ChatModel(given, server)
    return inference.InferenceModel(given, server)


def _load(given: Given) -> Model[Any]:
    name = given.name
    for key in ("prompt", "system_prompt", "served_name", "body"):
        if getattr(given.settings, key) is not None:
            raise InputError(f"model.{key} is for a served model, whose name is a URL that begins with http.")
    if given.thing is not None:
        return _adapt(given)
    if not name:
        raise InputError("No model is named. Name one with --model HUB_ID, FOLDER or file.py:function.")
    if is_file_reference(name):
        # One file may hold two models that answer the probe alike.
        source = referenced_file(name).read_bytes() + name.rpartition(":")[2].encode()
        return _adapt(replace(given, thing=load_reference(name), source=source))
    if is_pickle(name):
        return _adapt(_unpickled(given))
    from auditkit.models.hub import locate_model

    advice = "Give a hub id that you can reach, a folder from save_pretrained with its tokenizer, or file.py:name."
    with refusing(f"Cannot load the model {name!r}", advice):
        place = locate_model(name)
        if "model_head.pkl" in place.files:
            model: Model[Any] = adapt_setfit(replace(given, thing=load_setfit(place.name, given)))
        else:
            from auditkit.models.checkpoint import open_checkpoint

            model = open_checkpoint(given, place)
    model.notices += place.notices
    return model


def _unpickled(given: Given) -> Given:
    """Load the named file, which runs the code in it."""
    import joblib

    path = Path(given.name).expanduser()
    if not path.is_file():
        raise InputError(f"The file {path} does not exist.")
    advice = (
        "It needs the libraries that it was saved with. If it needs your own functions too, load it in a file that "
        "defines them, and give --model file.py:name."
    )
    with refusing(f"Cannot load {path}", advice), path.open("rb") as file:
        return replace(given, thing=joblib.load(path), source=hashlib.file_digest(file, "sha256").digest())


def wraps_network(thing: Any) -> bool:
    """Return whether it is a library's own wrapper, whose way of serving a network auditkit follows."""
    is_pair = isinstance(thing, tuple) and len(thing) == 2 and hasattr(thing[0], "get_input_embeddings")
    is_textattack = is_from(thing, "textattack") and is_a(thing, "PyTorchModelWrapper")
    is_pipeline = is_from(thing, "transformers") and is_a(thing, "Pipeline")
    subclassed = ("CrossEncoder", "TextClassificationPipeline", "ZeroShotClassificationPipeline")
    return is_pair or is_textattack or is_pipeline or any(is_a(thing, kind) for kind in subclassed)


def _adapt(given: Given) -> Model[Any]:
    thing, output = given.thing, given.settings.output
    if wraps_network(thing):
        from auditkit.models.wrappers import adapt_wrapper

        return adapt_wrapper(given)
    if is_a(thing, "SetFitModel"):
        return adapt_setfit(given)
    if hasattr(thing, "get_input_embeddings"):
        raise InputError(f"Give the tokenizer with {given.name}, as a pair: (model, tokenizer).")
    for method in _METHODS.get(output, ["predict_proba"]):
        if hasattr(thing, method):
            return adapt_estimator(given, thing, getattr(thing, method))
    if callable(thing):
        # A pipeline's bound predict_proba still knows its classes.
        return adapt_estimator(given, getattr(thing, "__self__", thing), thing)
    raise InputError(
        f"{given.name} is a {type(thing).__name__}, which cannot be called and has no predict_proba. For a regressor "
        "set model.output=regression; to read a decision_function as logits, model.output=logits; for labels alone, "
        "model.output=labels."
    )
