"""The next step after a verdict or a comparison, with the whole command that takes it."""

import shlex
from collections.abc import Collection, Iterable, Mapping
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from auditkit.records.folder import is_from_another_release
from auditkit.records.schema import RunInfo
from auditkit.settings.budgets import LADDERS
from auditkit.settings.resolve import as_arguments
from auditkit.verdict.compare import Comparison
from auditkit.verdict.judgement import Judgement
from auditkit.verdict.summary import Summary

# `recommend` chooses these itself.
_NOT_FOR_RECOMMEND = ("explainers", "select.limit", "select.shuffle", "verdict.until_settled")


class Step(NamedTuple):
    sentence: str
    # None if there is nothing to run, or the run has no command: it was started from Python, or is redacted.
    command: str | None = None
    # Whether the command can go on in the run's own folder, and so keep what is done.
    continues: bool = False

    def command_in(self, folder: Path) -> str | None:
        return f"{self.command} --out {shlex.quote(str(folder))}" if self.command and self.continues else self.command


def next_step(summary: Summary, explainer: str, judged: Judgement | None) -> Step:
    """What to do about an explainer. `judged` is the test that decided its outcome."""
    info, found = summary.scored.info, summary.recommendation
    if judged is None or is_from_another_release(info):
        return Step("For a verdict under today’s rules, run it again into a new folder.")
    if judged.cause == "unfinished" or (found and not found.finished):
        return Step("Finish the run: repeat its command with the same --out.", info.command, continues=True)
    if judged.advice is None:
        return Step("You can show these explanations for texts like these. Audit again when the model changes.")
    if found and judged.cause == "explainer":
        wider = Step("Show none of these. Try auditkit’s own explainers.", _changed(info.command, ["explainers"]))
        return wider if "--explainer" in shlex.split(info.command or "") else Step(judged.advice)
    if judged.cause == "explainer" and explainer != "random":
        weak = [] if summary.scored.attack_method.supports_pass else ["attack.method", "explain.unit"]
        command = _changed(info.command, [*_NOT_FOR_RECOMMEND, *weak, *(ladder.key for ladder in LADDERS.values())])
        return Step(judged.advice, command and command.replace("auditkit audit", "auditkit recommend", 1))
    return _step_with(info, judged.advice, judged.settings)


def next_commands(comparison: Comparison, folders: tuple[Path, Path]) -> tuple[str, list[str]]:
    """What to do after a comparison, and the commands that do it."""
    if comparison.passed:
        return "Keep the new run as your baseline. Its own report says whether it passes.", []
    advised = [change for change in comparison.changes if change.outcome == comparison.outcome]
    change = max(advised, key=lambda change: change.settings.get("select.limit", 0))
    old, new = zip((comparison.runs.old.info, comparison.runs.new.info), folders, strict=True)
    repeated = [old, new] if change.cause == "too_close" else [new]
    # A recommendation always stops early, so no command of its own gives it more documents.
    commands = [_step_with(info, "", change.settings).command_in(at) for info, at in repeated if not info.recommend]
    return change.advice or "Audit more documents in both runs.", [command for command in commands if command]


def _step_with(info: RunInfo, sentence: str, settings: Mapping[str, object]) -> Step:
    """The step that runs the same again with these settings. Only a larger limit can go on in the same folder."""
    if not settings or is_from_another_release(info):
        return Step(sentence)
    continues = "select.limit" in settings and settings.get("verdict.until_settled") is not False
    return Step(sentence, _changed(info.command, settings, as_arguments(settings)), continues)


def _changed(command: str | None, without: Collection[str], added: Iterable[str] = ()) -> str | None:
    """The command without its options for these settings, and with the added arguments."""
    if command is None:
        return None
    # Each such option begins with one of these, as in "--limit " or "--set lime.samples=".
    beginnings = [" ".join(as_arguments({key: "?"})).removesuffix("?") for key in without]
    beginnings += ["--until-settled"] if "verdict.until_settled" in without else []
    options: list[list[str]] = [[]]
    for argument in shlex.split(command):
        if argument.startswith("--"):
            options.append([])
        options[-1].append(argument)
    kept = [option for option in options if not " ".join(option).startswith(tuple(beginnings))]
    return shlex.join(chain(*kept, added))
