"""From a recipe and a user's changes to the list of audits, each checked before the first one starts."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from auditkit.auditing.request import Objects, check_names
from auditkit.errors import InputError, check_known
from auditkit.settings.data import DataSettings
from auditkit.settings.recipe import Case, Recipe
from auditkit.settings.resolve import Choices, flatten, merge, read_config, resolve
from auditkit.settings.training import TrainSettings
from auditkit.studies.measures import ATTACK_RANGES, RANGES

# The rows that a user adds, by their setting: `explainers` or `attack.method`.
Added = Mapping[str, Sequence[str]]


class PlannedRun(NamedTuple):
    """One audit, or one study of the sample count."""

    name: str
    choices: Choices
    folder: Path
    # The table's row for each explainer.
    rows: dict[str, str]


class ModelToTrain(NamedTuple):
    data: DataSettings
    settings: TrainSettings
    folder: Path


class PlannedCase(NamedTuple):
    model: ModelToTrain | None
    runs: list[PlannedRun]
    published: str | None


def read_recipe(path: Path) -> Recipe:
    table = read_config(path)
    if "recipe" not in table:
        raise InputError(
            f'{path} is no recipe: it has no line recipe = "TITLE". Settings are for `auditkit audit --config`.'
        )
    recipe = Recipe.from_file(table, f"The recipe {path}")
    check_known("figure", recipe.figures, RANGES)
    return recipe


def plan_cases(
    recipe: Recipe, size: str, changes: Choices, added: Added, out: Path, models: Path
) -> dict[str, PlannedCase]:
    """Gives the cases of that size by their names. The user's `changes` override the recipe's own settings."""
    check_known("size", [size], recipe.sizes)
    if added.get("attack.method") and ATTACK_RANGES.keys().isdisjoint(recipe.figures):
        raise InputError("This table has no figure of an attack, so --attack cannot add a row to it.")
    planned = {}
    for name, case in recipe.sizes[size].cases.items():
        shared = merge(recipe.settings, recipe.sizes[size].settings, case.settings)
        model = _model_to_train(case, merge(shared, changes), models)
        shared = merge(shared, {"model.name": str(model.folder)} if model else {})
        # The study of the sample count is one run, of the recipe's explainer.
        listed = recipe.runs | case.runs or {",".join(resolve(merge(shared, changes)).explainers): {}}
        folder = out / slug(name)
        runs = [_planned_run(row, merge(shared, own, changes), folder, "") for row, own in listed.items()]
        for key, rows in added.items():
            for row in rows:
                if any(row == other.name or row in other.rows.values() for other in runs):
                    raise InputError(f"The table has a row {row} already.")
                runs.append(_planned_run(row, merge(shared, changes, {key: row}), folder, f"{row}: "))
        planned[name] = PlannedCase(model, runs, case.published)
    return planned


def slug(name: str) -> str:
    """A folder's name. One that had to be changed gets a hash, so that no two names share a folder."""
    if re.fullmatch(r"[a-z0-9][a-z0-9-]{0,59}", name):
        return name
    return f"{re.sub(r'[^a-z0-9]+', '-', name.lower())[-50:].strip('-')}-{_digest(name)}".lstrip("-")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:6]


def _model_to_train(case: Case, choices: Choices, models: Path) -> ModelToTrain | None:
    audited = resolve(choices)
    if case.train is None or audited.model.name is not None:
        return None
    settings = TrainSettings(**case.train.model_dump(exclude={"dataset", "device"}), device=audited.model.device)
    other = DataSettings(dataset=case.train.dataset, dir=audited.data.dir)
    data = other if case.train.dataset else audited.data.model_copy(update={"split": None})
    # Recipes that ask for the same model share it.
    identity = data.model_dump_json(exclude={"dir"}) + settings.model_dump_json(exclude={"device"})
    stem = re.sub(r"[^\w-]+", "-", f"{Path(str(data.dataset)).stem}-{Path(settings.base).name}")
    return ModelToTrain(data, settings, models / f"{stem}-{_digest(identity)}")


def _planned_run(name: str, choices: Choices, folder: Path, prefix: str) -> PlannedRun:
    settings = resolve(choices)
    check_names(settings, Objects())
    names = settings.explainers
    rows = {names[0]: name} if len(names) == 1 else {each: prefix + each for each in names}
    return PlannedRun(name, flatten(choices), folder / slug(name), rows)
