"""The settings and the Python that make, outside an audit, the very explanations that it judged."""

from typing import Any

from auditkit.settings.budgets import section_of
from auditkit.verdict.scores import ScoredRun

# These belong to the audit's machine and purse, and change no answer.
_OF_THE_AUDIT = {"model.name", "model.max_inputs", "model.device", "model.cache_megabytes"}


def production_settings(run: ScoredRun) -> dict[str, Any]:
    """For an audit of one explainer: its budget, and whatever else shapes an explanation and is not the default."""
    explainer, changed = run.info.explainers[0], run.changed_settings(None)
    sections = {"seed", "model", "explain", section_of(explainer)}
    keys = [key for key in changed if key.partition(".")[0] in sections and key not in _OF_THE_AUDIT]
    # The language decides where sentences end.
    if run.unit == "sentence" and "attack.language" in changed:
        keys.append("attack.language")
    return run.budget(explainer) | {key: changed[key] for key in keys}


def python_lines(run: ScoredRun) -> str:
    """The code of a function that explains one text.

    Whatever has no name to load becomes a parameter of it: a Python object, or a name or setting that is withheld.
    """
    info = run.info
    pairs = info.recommend and info.recommend.pairs
    parameters = ["text", "pair"] if pairs else ["text"]
    arguments = ["text", "pair=pair"] if pairs else ["text"]

    def code_for(key: str, value: Any) -> str:
        if "withheld-" not in repr(value) and (value is not None or "." in key):
            return _literal(value)
        parameters.append(key.replace(".", "_"))
        return parameters[-1]

    arguments.append(f"model={code_for('model', info.settings['model']['name'])}")
    arguments.append(f"explainer={code_for('explainer', None if info.objects else info.explainers[0])}")
    entries = [f"{_literal(key)}: {code_for(key, value)}" for key, value in production_settings(run).items()]
    if entries:
        arguments.append(f"settings={{{', '.join(entries)}}}")
    lines = ["import auditkit", "", "", f"def explain({', '.join(parameters)}):"]
    if info.redacted:
        lines.append("    # This run is redacted, so pass the names that it withholds as the further arguments.")
    lines.append("    return auditkit.explain(")
    return "\n".join([*lines, *(f"        {each}," for each in arguments), "    ).ranking", ""])


def _literal(value: Any) -> str:
    """The value as Python code, a plain string in double quotes. `repr` escapes whatever a terminal would obey."""
    written = repr(value)
    return f'"{written[1:-1]}"' if isinstance(value, str) and not {'"', "'"} & set(value) else written
