"""From whatever a user calls their model to an adapter. torch is imported only for a model that needs it."""

from pathlib import Path
from typing import Any

from auditkit.errors import InputError
from auditkit.models.base import Model
from auditkit.models.function import FunctionModel
from auditkit.plugins import is_file_reference, is_url, load_reference, referenced_file
from auditkit.settings.model import ModelSettings

REQUEST_SECONDS = 120


def load_model(
    settings: ModelSettings,
    given: object | None = None,
    *,
    pairs: bool = False,
    timeout: float | None = REQUEST_SECONDS,
) -> Model[Any]:
    """`given` is a Python object, which takes the place of `settings.name`. `timeout` is for a request to a URL."""
    model = _load(settings, given, pairs, timeout)
    if settings.label is not None:
        model.name_label(settings.label)
    if model.multi_label:
        explained = "each document's highest" if model.label is None else repr(model.classes[model.label])
        model.notices.append(
            f"The model's {len(model.classes)} outputs are read as independent labels, and {explained} is explained. "
            "model.label chooses one."
        )
    return model


def _load(settings: ModelSettings, given: object | None, pairs: bool, timeout: float | None) -> Model[Any]:
    if given is None and settings.name and is_url(settings.name):
        from auditkit.models.served.model import ServedModel

        return ServedModel(settings.name, settings, pairs=pairs, timeout=timeout)
    for key in ("prompt", "system_prompt", "served_name", "body"):
        if getattr(settings, key) is not None:
            raise InputError(f"model.{key} is for a served model, whose name is a URL that begins with http.")
    if given is not None:
        return _adapt(given, getattr(given, "__name__", type(given).__name__), settings, pairs, b"")
    if not settings.name:
        raise InputError(
            "This data set has no default model. Name one with --model HUB_ID, FOLDER or file.py:function."
        )
    if is_file_reference(settings.name):
        # One file may hold two models that answer the probe alike.
        source = referenced_file(settings.name).read_bytes() + settings.name.rpartition(":")[2].encode()
        return _adapt(load_reference(settings.name), settings.name, settings, pairs, source)
    from auditkit.models.checkpoint import load_checkpoint
    from auditkit.models.transformer import TransformerModel

    place = str(Path(settings.name).expanduser()) if settings.name.startswith("~") else settings.name
    return TransformerModel(*load_checkpoint(place, settings.trust_remote_code), settings.name, settings, pairs=pairs)


def transformer_parts(given: Any) -> tuple[Any, Any] | None:
    """The network and tokenizer of a (model, tokenizer) pair, a pipeline or TextAttack's wrapper."""
    parts = given if isinstance(given, tuple) else (getattr(given, "model", None), getattr(given, "tokenizer", None))
    # A user's own class may have these attributes and still do more with a text than they do.
    stock = isinstance(given, tuple) or type(given).__module__.partition(".")[0] in {"transformers", "textattack"}
    return parts if stock and len(parts) == 2 and hasattr(parts[0], "get_input_embeddings") else None


def _adapt(given: Any, name: str, settings: ModelSettings, pairs: bool, source: bytes) -> Model[Any]:
    if parts := transformer_parts(given):
        return _adapt_network(*parts, settings, pairs)
    if hasattr(given, "get_input_embeddings"):
        raise InputError(f"Give the tokenizer with {name}, as a pair: (model, tokenizer).")
    if hasattr(given, "predict_proba"):
        classes = [str(each) for each in getattr(given, "classes_", [])]
        return FunctionModel(given.predict_proba, name, settings, pairs=pairs, classes=classes, source=source)
    if hasattr(given, "predict") and settings.output == "regression":
        return FunctionModel(given.predict, name, settings, pairs=pairs, source=source)
    if hasattr(given, "decision_function") and settings.output == "logits":
        classes = [str(each) for each in getattr(given, "classes_", [])]
        return FunctionModel(given.decision_function, name, settings, pairs=pairs, classes=classes, source=source)
    if callable(given):
        # A pipeline's bound predict_proba still knows its classes.
        classes = [str(each) for each in getattr(getattr(given, "__self__", given), "classes_", [])]
        return FunctionModel(given, name, settings, pairs=pairs, classes=classes, source=source)
    raise InputError(
        f"{name} is a {type(given).__name__}, which cannot be called and has no predict_proba. For a regressor set "
        "model.output=regression; to read a decision_function as logits, model.output=logits."
    )


def _adapt_network(network: Any, tokenizer: Any, settings: ModelSettings, pairs: bool) -> Model[Any]:
    """The network is the caller's, so unless they say otherwise it keeps its device and precision."""
    from auditkit.models.transformer import TransformerModel

    if "ForSequenceClassification" not in "".join(kind.__name__ for kind in type(network).__mro__):
        raise InputError(f"{type(network).__name__} is no sequence classifier: it has no classification head.")
    own = {
        "device": str(network.device) if settings.device == "auto" else settings.device,
        "precision": str(network.dtype).removeprefix("torch.")
        if settings.precision == "float32"
        else settings.precision,
    }
    name = network.config.name_or_path or type(network).__name__
    return TransformerModel(network, tokenizer, name, settings.model_copy(update=own), pairs=pairs)
