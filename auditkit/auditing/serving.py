"""Explains one text, with no attack and no run folder. `auditkit.explain` keeps the model loaded for the next."""

import os
import threading
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import MethodType
from typing import Any

from cachetools import LRUCache, cached

from auditkit.auditing.auditor import Auditor
from auditkit.auditing.plan import open_model
from auditkit.auditing.request import Objects, settings_for_one, split_given
from auditkit.data import Row
from auditkit.errors import InputError, Skip
from auditkit.explainers.registry import SELF
from auditkit.models.base import Model
from auditkit.models.order import check_class_order
from auditkit.records.schema import ModelInfo, Record
from auditkit.report.explanation import explanation_html
from auditkit.report.page import render
from auditkit.settings.audit import Settings
from auditkit.settings.resolve import gather
from auditkit.verdict.scores import class_name, predicted_name


@dataclass(frozen=True)
class TextExplanation:
    """One text's explanation. In a notebook it shows as highlighted text."""

    ranking: list[tuple[str, float]]
    """Each unit and its weight, most important first."""
    spans: list[tuple[int, int]]
    """Where those units start and end in `text`."""
    text: str
    """What the model saw: cut if it was too long, and with a newline between a pair's fields."""
    prediction: str | None
    """The predicted class. None for a regression model."""
    target: str | None
    """The explained class."""
    probability: float
    """That of `target`, or a regression model's output."""
    passes: int
    """The model inputs that the explanation took."""
    srg: dict[str, float]
    """By corruption, if `score` was asked for."""
    warnings: list[str]
    """What a reader must know about this explanation or the model."""
    _record: Record = field(repr=False, compare=False)
    _model: ModelInfo = field(repr=False, compare=False)

    def html(self) -> str:
        """The page that the command writes."""
        return explanation_html([self._record], self._model)

    def _repr_html_(self) -> str:
        return render("frame.html.j2", page=self.html())


def explain(
    text: str,
    model: Any = None,
    explainer: Any = None,
    *,
    pair: str | None = None,
    target: str | int | None = None,
    score: bool = False,
    preset: str | None = None,
    seed: int | None = None,
    config: str | os.PathLike[str] | None = None,
    settings: Mapping[str, Any] | None = None,
) -> TextExplanation:
    """Explain one text, as `auditkit explain` does and as an audit with the same settings would.

    The last four models stay loaded, as they were at their first use. Threads take turns at a model. Bad input raises
    `InputError`, a text that the explainer declines `Skip`, and a failure of the model or explainer `RuntimeError`.

    Args:
        model: As for `audit`. Default: DistilBERT, for sentiment.
        explainer: One name, or one object with `explain(task)`. Default: lime.
        pair: The second text of a pair.
        target: The class to explain, by name or number. Default: the predicted one.
        score: Also measure the SRG, as the command does. That takes about two passes a unit for each corruption.
        settings: What `--set` takes, such as a recommendation's `settings`.
    """
    if not isinstance(text, str) or not isinstance(pair, str | None):
        raise InputError("explain takes one text, as a string. Give the second text of a pair as pair=.")
    names, objects = split_given(model, explainer)
    choices = gather(config, names | {"target": target, "preset": preset, "seed": seed}, settings or {})
    chosen = settings_for_one(text + (pair or ""), choices, objects)
    if len(chosen.explainers) > 1:
        raise InputError("explain takes one explainer. Call it once for each: the model stays loaded.")
    loaded, turn, _ = _kept(chosen, replace(objects, pairs=pair is not None))
    with turn:
        loaded.caller.restart()
        [record], info = explain_row(Row(0, text, pair), chosen, objects, loaded, score=score)
    if record.status != "ok":
        raise (Skip if record.status == "skipped" else RuntimeError)(record.reason)
    return TextExplanation(
        ranking=[(unit.text, unit.weight) for unit in record.explanation],
        spans=[(unit.start, unit.end) for unit in record.explanation],
        text=record.text,
        prediction=predicted_name(info, record),
        target=class_name(info, record.target),
        probability=record.probability or 0.0,
        passes=record.cost or 0,
        srg={corruption: each.srg for corruption, each in record.faithfulness.items()},
        warnings=[*record.flags, *["The text was cut to fit the model."] * record.truncated, *loaded.notices],
        _record=record,
        _model=info,
    )


def explain_row(
    row: Row, settings: Settings, objects: Objects, model: Model[Any], *, score: bool = True
) -> tuple[list[Record], ModelInfo]:
    """Gives a record for each explainer, and the model's description. `score` also measures the curves."""
    # Naming a target chooses a multi-label model's output, which must not outlast this call.
    label = model.label
    try:
        auditor = Auditor(settings, objects, model, with_scores=False)
        check_class_order(auditor.gate, [row.fields])
        unmeasured = dict.fromkeys(settings.explainers, () if score else ("faithfulness",))
        return list(auditor.audit(row, None, unmeasured)), auditor.model_info
    finally:
        model.label = label


def _model_key(settings: Settings, objects: Objects) -> Hashable:
    # A relative path names another model once the working directory has changed.
    name = settings.model.name or ""
    place = str(Path.cwd()) if os.path.exists(name.rpartition(":")[0] or name) else None  # noqa: PTH110  (never raises)
    return settings.model.model_dump_json(), _identity(objects.model), SELF in settings.explainers, objects.pairs, place


@cached(LRUCache(4), _model_key, condition=threading.Condition())
def _kept(settings: Settings, objects: Objects) -> tuple[Model[Any], Any, object]:
    """Gives the model, its lock, and the caller's object, which is held so that no other can come to have its id."""
    return open_model(settings, objects), threading.RLock(), objects.model


def _identity(given: object) -> Hashable:
    """Gives an id that lasts, though `(model, tokenizer)` and `pipeline.predict_proba` are new objects each time."""
    if isinstance(given, tuple):
        return tuple(map(id, given))
    return (id(given.__self__), id(given.__func__)) if isinstance(given, MethodType) else id(given)
