"""Loads the model, and checks that it suits the settings before any long work starts."""

from typing import Any

from auditkit.auditing.request import Objects
from auditkit.document import Document
from auditkit.errors import InputError
from auditkit.explainers.registry import SELF
from auditkit.models.base import Model
from auditkit.models.gate import Gate
from auditkit.models.loading import REQUEST_SECONDS, load_model
from auditkit.plugins import is_url
from auditkit.settings.audit import Settings


def open_gate(settings: Settings, objects: Objects, *, pairs: bool = False) -> Gate:
    return gate_to(open_model(settings, objects, pairs=pairs), settings)


def open_model(settings: Settings, objects: Objects, *, pairs: bool = False) -> Model[Any]:
    # A request that hangs is tried again, so by default it is given up on sooner than a local model.
    timeout = settings.run.timeout if "timeout" in settings.run.model_fields_set else REQUEST_SECONDS
    chosen = settings.model
    if SELF in settings.explainers and SELF not in objects.explainers:
        if objects.model is not None or not is_url(chosen.name or ""):
            raise InputError(f"The explainer {SELF} asks an OpenAI-compatible server, so --model must be its URL.")
        # The quotes are the reasons for the label that the model writes, so that label is audited.
        chosen = chosen.model_copy(update={"output": "labels"})
    return load_model(chosen, objects.model, pairs=pairs, timeout=timeout, layout=objects.layout)


def gate_to(model: Model[Any], settings: Settings) -> Gate:
    for name in filter(None, (settings.explain.target, settings.explain.counterfactual)):
        model.class_index(name)
        if model.multi_label:
            model.name_label(name)
    if settings.explain.unit == "token":
        model.token_spans(Document.of("a"))
    allowed = (*model.corruptions, "replace")
    if lacking := [each for each in settings.faithfulness.corruptions or () if each not in allowed]:
        raise InputError(f"faithfulness.corruptions has {lacking[0]}; this model allows {', '.join(allowed)}.")
    return Gate(model, settings.model.cache_megabytes)
