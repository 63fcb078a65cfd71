"""From a user's choices to an audit that is ready to run. The cheap checks come first."""

import hashlib
import platform
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from typing import Any

from rich.console import Console

from auditkit.auditing.auditor import Auditor
from auditkit.auditing.request import Objects, Request, attribution_columns
from auditkit.auditing.timeout import time_limit
from auditkit.data import Selection, choose
from auditkit.errors import InputError
from auditkit.explainers.declared import declared_settings
from auditkit.explainers.registry import SELF
from auditkit.models.base import Model
from auditkit.models.gate import Gate
from auditkit.models.loading import REQUEST_SECONDS, load_model
from auditkit.models.order import check_class_order
from auditkit.plugins import is_file_reference, is_url, referenced_file
from auditkit.records.schema import RecommendInfo, RunInfo
from auditkit.settings.audit import Settings
from auditkit.settings.data import SelectSettings

_LIBRARIES = (
    *("auditkit", "torch", "transformers", "tokenizers", "textattack", "sentence-transformers"),
    *("lime", "eli5", "shap", "sentencex", "deap", "scikit-learn", "numpy", "scipy", "datasets"),
)


@dataclass
class Plan:
    """An audit that is ready to run. Its `settings` are the request's, less any entrants that do not suit the model."""

    request: Request
    settings: Settings
    selection: Selection
    auditor: Auditor
    info: RunInfo

    def data_hash(self, explainers: Sequence[str]) -> str:
        """The data's hash in a run of only these explainers. It covers the columns of those that are in the data."""
        source = self.request.source
        extra = {name: source.columns.extra[name] for name in attribution_columns(explainers)}
        source = replace(source, columns=replace(source.columns, extra=extra))
        return choose(source, SelectSettings(limit=1, shuffle=False), 0, self.auditor.gate.model).info.sha256


def make_plan(request: Request, *, evenly: bool = True) -> Plan:
    """Loads the model and chooses the documents. The plan's auditor cannot attack: whoever audits loads those networks.

    Without `evenly`, documents are drawn whatever their class, which asks nothing of the model.
    """
    settings, classifier = request.settings, request.classifier
    notice = classifier and classifier.prepare(Console(stderr=True, highlight=False))
    # A cluster may have GPUs where this machine has none.
    is_remote = settings.run.ray and settings.model.device.startswith("cuda")
    loading = settings.changed({"model.device": "auto"}) if is_remote else settings
    model = open_model(loading, request.objects)
    if classifier and notice:
        model.name = classifier.name
        model.notices.append(notice)
    guard = partial(time_limit, settings.run.timeout)
    auditor = Auditor(settings, request.objects, model, guard, may_drop=request.has_default_entrants)
    settings, selection = auditor.settings, _select(request, auditor.gate, evenly)
    counterfactual = settings.explain.counterfactual
    unexplained = None if counterfactual is None else model.class_index(counterfactual)
    info = RunInfo(
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        command=request.command,
        settings=settings.model_dump(mode="json", exclude={"run"}),
        explainers=list(settings.explainers),
        model=auditor.model_info,
        data=selection.info,
        objects=[place for place, name in enumerate(settings.explainers) if name in request.objects.explainers],
        rows=[row.index for row in selection.rows],
        classes_to_cover=[index for index in selection.classes if index != unexplained],
        recommend=RecommendInfo(pairs=request.objects.pairs) if request.recommends else None,
        resources={},
        versions={"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES},
        notices=[*model.notices, *selection.notices],
        explainer_sha256=[_file_hash(name) for name in settings.explainers],
        attack_sha256=_file_hash(settings.attack.method),
        explainer_settings=[
            declared_settings(name, auditor.explainers[name]) if name in auditor.users_explainers else {}
            for name in settings.explainers
        ],
    )
    return Plan(request, settings, selection, auditor, info)


def open_model(settings: Settings, objects: Objects) -> Model[Any]:
    """Loads the model that the settings name, or adapts the one among the objects."""
    # A request that hangs is tried again, so by default it is given up on sooner than a local model.
    timeout = settings.run.timeout if "timeout" in settings.run.model_fields_set else REQUEST_SECONDS
    chosen = settings.model
    if SELF in settings.explainers and SELF not in objects.explainers:
        if objects.model is not None or not is_url(chosen.name or ""):
            raise InputError(f"The explainer {SELF} asks an OpenAI-compatible server, so --model must be its URL.")
        # The quotes are the reasons for the label that the model writes, so that label is audited.
        chosen = chosen.model_copy(update={"output": "labels"})
    return load_model(chosen, objects.model, pairs=objects.pairs, timeout=timeout, layout=objects.layout)


def _select(request: Request, gate: Gate, evenly: bool) -> Selection:
    """Chooses the documents, and checks that they are enough and that the model's columns are its classes."""
    settings, verdict = request.settings, request.settings.verdict
    selection = choose(
        request.source,
        settings.select,
        settings.seed,
        gate.model,
        predict=gate.predict_row,
        evenly=evenly,
        is_cap=verdict.until_settled,
        max_failures=settings.run.max_failures,
        earlier=request.earlier_rows,
    )
    distinct = len({row.fields for row in selection.rows})
    if request.recommends and distinct < verdict.min_documents:
        raise InputError(
            f"A recommendation needs {verdict.min_documents} distinct documents (verdict.min_documents), and this "
            f"selection has {distinct}. Give more data, or a larger --limit."
        )
    usable = [at for at, row in enumerate(selection.rows) if row.problem is None]
    check_class_order(gate, [selection.rows[at].fields for at in usable], [selection.labels[at] for at in usable])
    return selection


def _file_hash(name: str) -> str | None:
    return hashlib.sha256(referenced_file(name).read_bytes()).hexdigest() if is_file_reference(name) else None
