"""From a user's choices to an audit that is ready to run. The cheap checks come first."""

import hashlib
import platform
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import PackageNotFoundError, version

import numpy as np
from rich.console import Console

from auditkit.auditing.assembly import make_explainers, open_gate
from auditkit.auditing.auditor import Auditor
from auditkit.auditing.entrants import check_enough, those_that_apply
from auditkit.auditing.request import Request
from auditkit.data import Row, Selection, Source, choose
from auditkit.data.label_sets import Decision
from auditkit.document import Document, Text
from auditkit.errors import InputError, RunStopped, describe
from auditkit.explainers.declared import declared_settings
from auditkit.explainers.registry import BUILT_IN
from auditkit.metrics.curves import PRESENT
from auditkit.models.gate import Gate, Guard
from auditkit.models.order import check_class_order
from auditkit.plugins import is_file_reference, referenced_file
from auditkit.records.schema import ModelInfo, RecommendInfo, RunInfo
from auditkit.settings.audit import Settings
from auditkit.settings.budgets import split_budget
from auditkit.settings.data import SelectSettings

_LIBRARIES = (
    *("auditkit", "torch", "transformers", "tokenizers", "textattack", "sentence-transformers"),
    *("lime", "eli5", "shap", "sentencex", "deap", "scikit-learn", "numpy", "scipy", "datasets"),
)


@dataclass(frozen=True)
class Plan:
    request: Request
    selection: Selection
    auditor: Auditor
    info: RunInfo

    @property
    def settings(self) -> Settings:
        return self.request.settings

    def sha256_of(self, source: Source) -> str:
        """The hash that a run on that source would record."""
        return choose(source, SelectSettings(limit=1, shuffle=False), 0, _Judge(self.auditor.gate)).info.sha256


class _Judge:
    def __init__(self, gate: Gate) -> None:
        self.gate = gate
        self.classes, self.multi_label, self.label = gate.model.classes, gate.model.multi_label, gate.model.label

    def predict(self, rows: Sequence[Row]) -> Sequence[int | Decision]:
        try:
            outputs = self.gate.predict_beside([row.fields for row in rows], [row.context for row in rows])
        except Exception as error:
            self.gate.caller.check()
            raise InputError(
                f"The model failed while documents were chosen by its predictions ({describe(error)}). "
                "Without select.correctness and select.classes, such a failure costs only that document."
            ) from error
        if not self.gate.model.multi_label:
            return outputs.argmax(axis=1).tolist()
        present = [frozenset(np.flatnonzero(row >= PRESENT).tolist()) for row in outputs]
        return list(map(Decision, map(self.gate.model.explained_class, outputs), present))

    def count_tokens(self, text: Text) -> int | None:
        return self.gate.model.count_tokens(text)


@dataclass
class _RowClassifier:
    """Gives a row's predicted class, or None if the model fails on it. The audit then records that failure."""

    gate: Gate
    max_failures: int
    failures: int = 0

    def __call__(self, row: Row) -> int | None:
        try:
            text = self.gate.model.fit(Document.of(row.fields)).fields
            prediction = int(self.gate.predict_beside([text], [row.context])[0].argmax())
        except Exception as error:
            self.gate.caller.check()
            self.failures += 1
            if self.failures >= self.max_failures:
                raise RunStopped(
                    f"The model failed on {self.failures} rows in a row while documents were drawn (run.max_failures). "
                    f"The last was row {row.index}: {describe(error)}"
                ) from error
            return None
        self.failures = 0
        return prediction


def _open_gate(request: Request, settings: Settings) -> Gate:
    """Load the model. A data set's default classifier is trained first, unless the cache has it."""
    classifier = request.classifier
    if classifier is None:
        return open_gate(settings, request.objects, pairs=request.pairs)
    training = classifier.prepare(Console(stderr=True, highlight=False))
    gate = open_gate(settings, request.objects, pairs=request.pairs)
    gate.model.name = classifier.name
    gate.model.notices.append(classifier.notice(training))
    return gate


def make_plan(request: Request, guard: Guard = nullcontext, *, evenly: bool = True) -> Plan:
    """Loads the model and chooses the documents. The plan's auditor cannot attack: whoever audits loads those networks.

    Without `evenly`, documents are drawn whatever their class, which asks nothing of the model.
    """
    settings, loading = request.settings, request.settings
    if settings.run.ray and settings.model.device.startswith("cuda"):
        # The cluster has the GPUs, and this machine may have none.
        loading = settings.model_copy(update={"model": settings.model.model_copy(update={"device": "auto"})})
    gate = _open_gate(request, loading)
    gate.guard = guard
    if request.has_default_entrants:
        request = those_that_apply(request, gate)
        settings = request.settings
    selection = choose(
        request.source,
        settings.select,
        settings.seed,
        _Judge(gate),
        is_cap=settings.verdict.until_settled,
        predict=_RowClassifier(gate, settings.run.max_failures) if evenly else None,
        earlier=request.earlier_rows,
    )
    if request.recommends:
        check_enough(selection, settings.verdict.min_documents)
    usable = [at for at, row in enumerate(selection.rows) if row.problem is None]
    check_class_order(gate, [selection.rows[at].fields for at in usable], [selection.labels[at] for at in usable])
    counterfactual = settings.explain.counterfactual
    unexplained = None if counterfactual is None else gate.model.class_index(counterfactual)
    objects = [place for place, name in enumerate(settings.explainers) if name in request.objects.explainers]
    auditor = Auditor(settings, gate, make_explainers(settings, request.objects, gate), texts=request.objects.texts)
    built_in = BUILT_IN.keys() - request.objects.explainers.keys()
    info = RunInfo(
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        command=request.command,
        settings=settings.model_dump(mode="json", exclude={"run"}),
        explainers=list(settings.explainers),
        model=describe_model(auditor),
        data=selection.info,
        objects=objects,
        rows=[row.index for row in selection.rows],
        classes_to_cover=[index for index in selection.classes if index != unexplained],
        recommend=RecommendInfo(pairs=request.pairs) if request.recommends else None,
        resources={},
        versions=_versions(),
        notices=[*gate.model.notices, *selection.notices],
        explainer_sha256=[_file_hash(name) for name in settings.explainers],
        attack_sha256=_file_hash(settings.attack.method),
        explainer_settings=[
            {} if split_budget(name)[0] in built_in else declared_settings(name, auditor.explainers.get(name))
            for name in settings.explainers
        ],
    )
    return Plan(request, selection, auditor, info)


def describe_model(auditor: Auditor) -> ModelInfo:
    model = auditor.gate.model
    return ModelInfo(
        name=model.name,
        sha256=model.sha256,
        classes=model.classes,
        regression=model.regression,
        multi_label=model.multi_label,
        device=model.device,
        deterministic=model.deterministic,
        corruptions=list(auditor.corruptions),
        verdict_corruption=model.verdict_corruption,
    )


def _file_hash(name: str) -> str | None:
    return hashlib.sha256(referenced_file(name).read_bytes()).hexdigest() if is_file_reference(name) else None


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for library in _LIBRARIES:
        try:
            versions[library] = version(library)
        except PackageNotFoundError:
            versions[library] = "not installed"
    return versions
