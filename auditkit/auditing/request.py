"""What was asked for, checked as far as it can be without loading a model."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from auditkit.data import Source, open_source
from auditkit.document import Text
from auditkit.errors import InputError
from auditkit.explainers.registry import COLUMN_PREFIX, check_name
from auditkit.models.tabular import Layout
from auditkit.plugins import is_file_reference, referenced_file
from auditkit.seeds import derive_seed
from auditkit.settings.audit import Settings
from auditkit.settings.resolve import Choices, as_arguments, merge, resolve
from auditkit.training.default import DefaultClassifier, default_classifier

# So many texts, drawn from so many first rows, stand for the data.
_TEXTS, _ROWS = 64, 2000


@dataclass(frozen=True)
class Objects:
    """What a caller gave as Python objects, in place of the settings' names."""

    table: object | None = None
    model: object | None = None
    explainers: Mapping[str, object] = field(default_factory=dict)
    attack: Any = None
    # These come from the data, and go to the workers with the rest: its columns, and a few of its texts.
    layout: Layout | None = None
    texts: Sequence[Text] = ()

    def __bool__(self) -> bool:
        return bool(self.explainers) or any(each is not None for each in (self.table, self.model, self.attack))


@dataclass(frozen=True)
class Request:
    settings: Settings
    objects: Objects
    source: Source
    # The shell command that asks for the same; None where Python objects were given.
    command: str | None
    # The rows that were chosen for the run that this request continues.
    earlier_rows: Sequence[int] = ()
    # It is `auditkit recommend`, and the user has named no explainers for it.
    recommends: bool = False
    has_default_entrants: bool = False
    # Set if the model is the data set's own small classifier.
    classifier: DefaultClassifier | None = None

    @property
    def pairs(self) -> bool:
        return self.source.columns.pair is not None


def make_request(choices: Choices, objects: Objects, *, may_stop: bool = True) -> Request:
    settings = resolve(choices)
    check_names(settings, objects)
    columns = [name.removeprefix(COLUMN_PREFIX) for name in settings.explainers if name.startswith(COLUMN_PREFIX)]
    found: Choices = {"data.attribution_columns": columns} if columns else {}
    source = open_source(resolve(merge(choices, found)).data, objects.table)
    is_named = objects.model is None and objects.table is None
    classifier = default_classifier(settings.data, settings.model.name) if is_named else None
    if classifier:
        found["model.name"] = str(classifier.folder)
    elif objects.model is None and settings.model.name is None:
        if source.default_model is None:
            raise InputError(
                f"{source.name} has no default model. Name yours with --model HUB_ID, FOLDER or file.py:function."
            )
        found["model.name"] = source.default_model
    settings = resolve(merge(choices, found), sampled=source.sampled, may_stop=may_stop)
    if objects.attack is not None:
        named = settings.attack.model_copy(update={"method": getattr(objects.attack, "__name__", "own") + "()"})
        settings = settings.model_copy(update={"attack": named})
    # A report's reader needs neither the workers nor the cluster's address to repeat the audit.
    lasting = {key: value for key, value in merge(choices).items() if key != "run"}
    command = None if objects else shlex.join(["auditkit", "audit", *as_arguments(lasting)])
    return Request(settings, _with_data(objects, source), source, command, classifier=classifier)


def _with_data(objects: Objects, source: Source) -> Objects:
    names, columns = list(source.table.columns), source.columns
    rows = [row for row in islice(source.rows(), _ROWS) if row.problem is None]
    text_columns = [names[position] for position in (columns.text, columns.pair) if position is not None]
    layout = Layout(names, text_columns, source.context.types, source.context.of_row(0))
    drawn = sorted(rows, key=lambda row: derive_seed(row.index))[:_TEXTS]
    return replace(objects, layout=layout, texts=[row.fields for row in drawn])


def check_names(settings: Settings, objects: Objects) -> None:
    for name in settings.explainers:
        if settings.explainers.count(name) > 1:
            raise InputError(f"The explainer {name} is named twice.")
        if name.startswith(COLUMN_PREFIX) and settings.explain.counterfactual is not None:
            raise InputError(
                f"{name} holds attributions to the predicted class, so it allows no explain.counterfactual."
            )
        if name not in objects.explainers:
            check_name(name)
    for name in (settings.model.name or "", settings.attack.method):
        if is_file_reference(name):
            referenced_file(name)
