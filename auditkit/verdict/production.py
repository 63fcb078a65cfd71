"""The settings and the Python that make, outside an audit, the very explanations that it judged."""

from typing import Any

from auditkit.records.schema import RunInfo
from auditkit.settings.budgets import LADDERS
from auditkit.settings.resolve import flatten, resolve

# These belong to the audit's machine and purse, and change no answer.
_OF_THE_AUDIT = {"model.name", "model.max_inputs", "model.device", "model.cache_megabytes"}


def production_settings(info: RunInfo) -> dict[str, Any]:
    """For an audit of one explainer: its budget, and whatever else shapes an explanation and is not the default."""
    ladder, own = LADDERS.get(info.explainers[0]), flatten(info.settings)
    defaults = flatten(resolve({}).model_dump(mode="json"))
    sections = {"seed", "model", "explain", ladder.key.partition(".")[0] if ladder else ""}
    keys = [key for key in own if key.partition(".")[0] in sections and key not in _OF_THE_AUDIT]
    # The language decides where sentences end.
    keys += ["attack.language"] * (own["explain.unit"] == "sentence")
    changed = {key: own[key] for key in keys if own[key] != defaults.get(key)}
    return ({ladder.key: own[ladder.key]} if ladder and own[ladder.key] else {}) | changed


def python_lines(info: RunInfo, *, pairs: bool, is_object: bool) -> str:
    """A model or an explainer that was given as a Python object has no name to load, and becomes a parameter."""
    named = {"model": info.settings["model"]["name"], "explainer": None if is_object else info.explainers[0]}
    texts, objects = ["text", "pair"][: 1 + pairs], [role for role, name in named.items() if name is None]
    arguments = ["text", *["pair=pair"] * pairs]
    arguments += [f"{role}={role if name is None else _literal(name)}" for role, name in named.items()]
    if settings := production_settings(info):
        entries = (f"{_literal(key)}: {_literal(value)}" for key, value in settings.items())
        arguments.append(f"settings={{{', '.join(entries)}}}")
    lines = ["import auditkit", "", "", f"def explain({', '.join(texts + objects)}):", "    return auditkit.explain("]
    return "\n".join([*lines, *(f"        {each}," for each in arguments), "    ).ranking", ""])


def _literal(value: Any) -> str:
    """`repr` escapes whatever a terminal would obey."""
    written = repr(value)
    return f'"{written[1:-1]}"' if isinstance(value, str) and not {'"', "'"} & set(value) else written
