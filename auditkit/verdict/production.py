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


def python_lines(info: RunInfo, *, pairs: bool) -> str:
    """The code of a function that explains one text.

    Whatever has no name to load becomes a parameter of it: a Python object, or a name or setting that is withheld.
    """
    parameters = ["text", "pair"] if pairs else ["text"]
    arguments = ["text", "pair=pair"] if pairs else ["text"]

    def code_for(key: str, value: Any) -> str:
        if "withheld-" not in repr(value) and (value is not None or "." in key):
            return _literal(value)
        parameters.append(key.replace(".", "_"))
        return parameters[-1]

    arguments.append(f"model={code_for('model', info.settings['model']['name'])}")
    arguments.append(f"explainer={code_for('explainer', None if info.objects else info.explainers[0])}")
    entries = [f"{_literal(key)}: {code_for(key, value)}" for key, value in production_settings(info).items()]
    if entries:
        arguments.append(f"settings={{{', '.join(entries)}}}")
    lines = ["import auditkit", "", "", f"def explain({', '.join(parameters)}):"]
    if info.redacted:
        lines.append("    # This run is redacted, so pass the names that it withholds as the further arguments.")
    lines.append("    return auditkit.explain(")
    return "\n".join([*lines, *(f"        {each}," for each in arguments), "    ).ranking", ""])


def _literal(value: Any) -> str:
    """`repr` escapes whatever a terminal would obey."""
    written = repr(value)
    return f'"{written[1:-1]}"' if isinstance(value, str) and not {'"', "'"} & set(value) else written
