"""Two runs side by side: which of their documents are the same, and what differs in how they were made."""

from collections.abc import Iterator
from typing import Any

from auditkit.errors import InputError
from auditkit.records.folder import RunData
from auditkit.records.redaction import Redactor
from auditkit.records.schema import Record
from auditkit.settings.audit import LABELS
from auditkit.settings.resolve import flatten
from auditkit.verdict.rule import STABILITY
from auditkit.verdict.scores import ScoredRun, has_quotes
from auditkit.verdict.summary import Summary
from auditkit.wording import count, listed, setting_value

# The old and the new record of each document.
Pairs = list[tuple[Record, Record]]


class Runs:
    """The two audits that are compared. If one run is redacted, both are."""

    def __init__(self, old: RunData, new: RunData) -> None:
        if old.info.redacted or new.info.redacted:
            if old.info.data.sha256 != new.info.data.sha256:
                raise InputError(
                    "A redacted run can only be paired with a run on the very same data, and these runs' data differ. "
                    "Compare the runs that were not redacted."
                )
            old, new = (run if run.info.redacted else Redactor().run(run) for run in (old, new))
        before, after = Summary(old), Summary(new)
        self.old, self.new = before.scored, after.scored
        # By explainer: the outcomes of the old run's own tests, and of the new run's.
        self.verdicts = {"old": before.verdicts, "new": after.verdicts}
        self.tests = max(self.old.tests, self.new.tests, key=len)
        # The documents that both have, each once.
        by_row = {after.row: (before, after) for name in self.old.records for before, after in self.pairs(name)}
        self.shared = list(by_row.values())
        if not any(self.new_name(name) in self.new.records for name in self.old.records):
            raise InputError(
                f"The runs share no explainer: the old one has {', '.join(self.old.records)}, "
                f"the new one {', '.join(self.new.records)}."
            )
        if not self.shared:
            advice = "Audit the same data, with the same --seed and --limit."
            raise InputError(f"The runs share no audited document. {advice}")
        # Each difference in words, by its key. A setting that only one run's release has is left out.
        was, now = _setup(self.old), _setup(self.new)
        keys = [key for key in was if key in now and was[key] != now[key] and key not in LABELS]
        self.changed = {key: f"{key} {setting_value(was[key])} → {setting_value(now[key])}" for key in keys}

    def new_name(self, explainer: str) -> str:
        """Explainers are paired by name, and two recommendations by their winners."""
        return self.new.info.explainers[0] if self.old.info.recommend and self.new.info.recommend else explainer

    def pairs(self, explainer: str) -> Pairs:
        """Each text that the old run explained, with whatever became of it in the new one."""
        before = {self._identity(record): record for record in self.old.audited(explainer)}
        after = {self._identity(record): record for record in self.new.records.get(self.new_name(explainer), ())}
        return [(before[identity], record) for identity, record in after.items() if identity in before]

    def _identity(self, record: Record) -> object:
        """A document is its text. Redacted runs are paired by row, since their hashes may be under two owners' keys."""
        return record.row if self.old.info.redacted else (record.text, record.boundary)

    def mismatch(self, explainer: str, test: str, pairs: Pairs) -> tuple[str, str] | None:
        """Why the two runs' scores on this test answer different questions, and what to do. None if they do not."""
        name = self.new_name(explainer)
        if name not in self.new.records:
            return f"The new run lacks {name}.", f"Add {name} to the new run’s explainers."
        explained = [(before, after) for before, after in self.pairs(explainer) if after.status == "ok"]
        if has_quotes(before for before, _ in explained) != has_quotes(after for _, after in explained):
            sentence = f"{name} gives quotes in one run and weights in the other, and those have different scores."
            return sentence, "Judge the new run by its own report, and keep it as your baseline if it passes."
        attack = [words for key, words in self.changed.items() if key.startswith(("attack.", "versions.auditkit"))]
        if "explain.unit" in self.changed:
            return "The runs cut their texts into different units.", "Give both runs the same explain.unit."
        if any(before.prediction == after.prediction and before.target != after.target for before, after in pairs):
            advice = "Give both runs the same explain.target and explain.counterfactual."
            return "The runs explain different classes.", advice
        if test == STABILITY and attack:
            sentence = f"Stability cannot be compared, since the attack differs: {'; '.join(attack)}."
            return sentence, "Make both runs with this release of auditkit and the same attack settings."
        if test != STABILITY and self.old.info.model.verdict_corruption != self.new.info.model.verdict_corruption:
            sentence = "Faithfulness cannot be compared, since one run masks words and the other deletes them."
            return sentence, "Give both models as functions, so that words are deleted from both."
        return None

    def notes(self) -> Iterator[str]:
        """What a reader must know about the two runs, besides the changes in their scores."""
        old, new = self.old.info, self.new.info
        verdicts_differ = self.verdicts["old"] != self.verdicts["new"]
        for age, run in {"old": self.old, "new": self.new}.items():
            others = len({run.identity(record) for record in run.run.records}) - len(self.shared)
            if others > 0:
                yield f"Left out: {count(others, 'document')} of the {age} run, with no counterpart."
            for name, verdict in self.verdicts[age].items() if run.run.stored or verdicts_differ else ():
                outcomes = listed([f"{outcome} on {test}" for test, outcome in verdict.items()])
                yield f"The {age} run’s own verdict on {name}: {outcomes}."
        for name in self.old.records:
            lost = [after for _, after in self.pairs(name) if after.status != "ok"]
            if lost:
                total = count(len(self.old.audited(name)), "document")
                yield f"Of the {total} that {name} explained in the old run, it lost {len(lost):,}: {lost[0].reason}"
        if old.model.sha256 != new.model.sha256:
            flipped = sum(now.status == "ok" and was.prediction != now.prediction for was, now in self.shared)
            yield (
                f"The model differs: {old.model.name} ({old.model.sha256[:8]}) → {new.model.name} "
                f"({new.model.sha256[:8]}). Its prediction changed on {count(flipped, 'shared document')}."
            )
        changed = [words for key, words in self.changed.items() if not key.startswith("attack.")]
        if changed:
            yield f"Also different: {'; '.join(changed)}."
        added = self.new.records.keys() - map(self.new_name, self.old.records)
        if added:
            yield f"Only in the new run, so not compared: {', '.join(sorted(added))}."
        if STABILITY not in self.tests:
            yield "Neither run tested stability, so it is not compared."


def _setup(run: ScoredRun) -> dict[str, Any]:
    """The settings, and what they led to. A resource stands under its setting's key, so that it is told once."""
    info = run.info
    setup = run.settings | flatten({"attack": info.resources, "versions": info.versions})
    code = {"attack": info.attack_sha256, **dict(zip(info.explainers, info.explainer_sha256, strict=False))}
    setup |= {f"{name}.sha256": digest[:8] for name, digest in code.items() if digest}
    for name, declared in zip(info.explainers, info.explainer_settings, strict=False):
        setup |= {f"{name}'s {key}": value for key, value in declared.items()}
    return setup
