"""What was asked for, checked as far as it can be without loading a model."""

import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from auditkit.data import Source, open_source
from auditkit.data.named import SENTIMENT_MODEL
from auditkit.document import Text, cut_units
from auditkit.errors import InputError
from auditkit.explainers.registry import COLUMN_PREFIX, check_name, name_of
from auditkit.models.tabular import Layout
from auditkit.plugins import is_file_reference, referenced_file
from auditkit.seeds import derive_seed
from auditkit.settings.audit import Settings
from auditkit.settings.budgets import LADDERS
from auditkit.settings.resolve import Choices, as_arguments, flatten, merge, resolve
from auditkit.training.default import DefaultClassifier, default_classifier

# So many texts, drawn from so many first rows, stand for the data.
_TEXTS, _ROWS = 64, 2000
# What `recommend` chooses among. Not attnlrp, which is patented, nor those that lack a sign or repeat another.
_ENTRANTS = ("gradient-x-input", "ig-x-input", "occlusion", "shap", "lime", "evodropx", "evodropx-robust")


@dataclass(frozen=True)
class Objects:
    """What a caller gave as Python objects, in place of the settings' names."""

    table: object | None = None
    model: object | None = None
    explainers: Mapping[str, object] = field(default_factory=dict)
    attack: Any = None
    # These describe the data, and go to the workers with the rest: its columns, a few texts, and if those are pairs.
    layout: Layout | None = None
    texts: Sequence[Text] = ()
    pairs: bool = False


@dataclass(frozen=True)
class Request:
    settings: Settings
    objects: Objects
    source: Source
    # The shell command that asks for the same; None where Python objects were given.
    command: str | None
    # Set if the model is the data set's own small classifier.
    classifier: DefaultClassifier | None
    # It is `auditkit recommend`, and the user has named no explainers for it.
    recommends: bool
    has_default_entrants: bool
    # The rows that were chosen for the run that this request continues.
    earlier_rows: Sequence[int] = ()


def split_given(model: Any, explainer: Any, dataset: Any = None, attack: Any = None) -> tuple[Choices, Objects]:
    """Splits a Python caller's arguments into names, by their options, and objects."""
    given = {"dataset": dataset, "model": model, "attack": attack}
    names = {key: os.fspath(each) if isinstance(each, str | os.PathLike) else None for key, each in given.items()}
    table, model, attack = (each if names[key] is None else None for key, each in given.items())
    if explainer is None or isinstance(explainer, str):
        return {**names, "explainer": explainer}, Objects(table, model, {}, attack)
    if isinstance(explainer, Mapping):
        named = list(explainer.items())
    else:
        named = [(name_of(each), each) for each in (explainer if isinstance(explainer, Sequence) else [explainer])]
    for name, each in named:
        if isinstance(each, str) and each != name:
            raise InputError(f"Only an explainer object can be given another name, and {name!r} is a string.")
    explainers = {name: each for name, each in named if not isinstance(each, str)}
    return {**names, "explainer": [name for name, _ in named]}, Objects(table, model, explainers, attack)


def make_request(choices: Choices, objects: Objects, *, recommends: bool = False) -> Request:
    """Checks the choices and opens the data. `recommends` asks for a recommendation in place of an audit."""
    given = flatten(merge(choices))
    if recommends:
        choices = _with_entrants(choices, objects)
    settings = resolve(choices)
    check_names(settings, objects)
    # The settings that follow from the others.
    derived: Choices = {}
    if attribution_columns(settings.explainers):
        derived["data.attribution_columns"] = tuple(attribution_columns(settings.explainers))
    source = open_source(settings.changed(derived).data, objects.table)
    is_named = objects.model is None and objects.table is None
    classifier = default_classifier(settings.data, settings.model.name) if is_named else None
    if classifier or (objects.model is None and settings.model.name is None):
        default = classifier.folder if classifier else source.default_model
        if default is None:
            raise InputError(
                f"{source.name} has no default model. Name yours with --model HUB_ID, FOLDER or file.py:function."
            )
        derived["model.name"] = str(default)
    if objects.attack is not None:
        derived["attack.method"] = getattr(objects.attack, "__name__", "own") + "()"
    settings = resolve(choices, sampled=source.sampled).changed(derived)
    command = _command(given, recommends) if is_named and objects.attack is None and not objects.explainers else None
    has_defaults = recommends and "explainers" not in given
    return Request(settings, _with_data(objects, source), source, command, classifier, recommends, has_defaults)


def settings_for_one(text: str, choices: Choices, objects: Objects) -> Settings:
    """Checks a text that is to be explained outside an audit, and gives the settings for that."""
    if not cut_units(text):
        raise InputError("The text is empty, so there is nothing to explain.")
    if any("\ud800" <= character <= "\udfff" for character in text):
        raise InputError("The text is not in this terminal's encoding.")
    default = {"model.name": SENTIMENT_MODEL} if objects.model is None else {}
    settings = resolve(merge(default, choices, {"attack.method": "none"}))
    check_names(settings, objects)
    columns = attribution_columns(settings.explainers)
    if columns:
        raise InputError(f"{COLUMN_PREFIX}{columns[0]} is a column of a data set, so it cannot explain this text.")
    return settings


def attribution_columns(explainers: Sequence[str]) -> list[str]:
    """The data's columns that are named as explainers, as in `column:NAME`."""
    return [name.removeprefix(COLUMN_PREFIX) for name in explainers if name.startswith(COLUMN_PREFIX)]


def check_names(settings: Settings, objects: Objects) -> None:
    """Refuses an explainer that is unknown or named twice, and a `file.py:name` without its file."""
    for name in settings.explainers:
        if settings.explainers.count(name) > 1:
            raise InputError(f"The explainer {name} is named twice.")
        if name.startswith(COLUMN_PREFIX) and settings.explain.counterfactual is not None:
            raise InputError(
                f"{name} holds attributions to the predicted class, so it allows no explain.counterfactual."
            )
        if name not in objects.explainers:
            check_name(name)
    for name in filter(is_file_reference, (settings.model.name or "", settings.attack.method)):
        referenced_file(name)


def _command(given: Choices, recommends: bool) -> str:
    """Gives the shell command for these choices, without the workers and the cluster, which shape no result."""
    left_out = ("run.", "verdict.until_settled") if recommends else "run."
    lasting = {key: value for key, value in given.items() if not key.startswith(left_out)}
    return shlex.join(["auditkit", "recommend" if recommends else "audit", *as_arguments(lasting)])


def _with_entrants(choices: Choices, objects: Objects) -> Choices:
    """A recommendation's choices as those of an audit that stops early, with an explainer's name for each budget."""
    choices = merge({"explainers": _ENTRANTS, "select.limit": 120, "verdict.until_settled": True}, choices)
    settings = resolve(choices)
    if not settings.verdict.until_settled:
        raise InputError("recommend always stops each test once it is settled, so leave verdict.until_settled alone.")
    if objects.attack is None and not settings.attack.traits.supports_pass:
        raise InputError(f"Nothing can be recommended under --attack {settings.attack.method}, which gives no pass.")
    entrants = []
    for name in settings.explainers:
        if name.startswith(COLUMN_PREFIX):
            raise InputError(f"{name} is a column of a data set, so it cannot be attacked or recommended.")
        ladder = None if name in objects.explainers else LADDERS.get(name)
        has_no_budget = name == "evodropx" and settings.evodropx.search == "paper"
        if ladder is None or has_no_budget or ladder.key in flatten(choices):
            entrants.append(name)
        else:
            entrants += [f"{name}@{amount}" for amount in ladder.amounts]
    return merge(choices, {"explainers": entrants})


def _with_data(objects: Objects, source: Source) -> Objects:
    names, columns = list(source.table.columns), source.columns
    rows = [row for row in islice(source.rows(), _ROWS) if row.problem is None]
    text_columns = [names[position] for position in (columns.text, columns.pair) if position is not None]
    layout = Layout(names, text_columns, source.context_types, next(source.rows()).context)
    drawn = sorted(rows, key=lambda row: derive_seed(row.index))[:_TEXTS]
    return replace(objects, layout=layout, texts=[row.fields for row in drawn], pairs=columns.pair is not None)
