"""Says how long an audit will take on this machine, and how a long one can be shortened."""

from collections.abc import Iterator
from typing import Any

from auditkit.auditing.estimate import Estimate, Estimator
from auditkit.auditing.plan import Plan
from auditkit.auditing.timing import seconds_per_operation
from auditkit.data.named import DATASETS
from auditkit.running.capacity import cores, overlapping
from auditkit.running.execution import documents_at_once
from auditkit.settings.audit import Settings
from auditkit.settings.budgets import LADDERS, split_budget
from auditkit.wording import count

_LONG_SECONDS = 3600
# Importing and loading the attack's networks, in every process at once.
_NETWORKS_SECONDS = 25
# Two for each of DistilBERT's 42 million weights outside the embeddings, and a fifth more for all but multiplying.
_DISTILBERT_OPERATIONS_PER_TOKEN = 100e6


class Forecast:
    """`done` is the number of records that the run has already, and `due` the number that it must still make."""

    def __init__(self, plan: Plan, done: int = 0, due: int = 0) -> None:
        self._plan = plan
        self._estimator = Estimator(plan, overlapping(plan))
        self.expected = self._estimator.estimate(plan.settings)
        records = self.expected.documents * len(plan.settings.explainers)
        # The share of the work that is left. A run that stops early may be past the documents that were expected.
        self._left = max(records - done, due) / max(records, 1)
        # In one process.
        self.seconds = self._left * self.expected.seconds
        # The timing of a server has already allowed for the documents that wait for it together.
        self._workers = documents_at_once(plan, self.seconds) // overlapping(plan)
        self.on_the_clock = self._on_the_clock(self.expected)

    def sentences(self) -> Iterator[str]:
        yield f"Expected time: {duration(self.on_the_clock)}, for {count(self.expected.documents, 'document')}."
        yield from self.remarks()

    def remarks(self) -> Iterator[str]:
        seconds, most = self.on_the_clock, self._estimator.most_documents
        if self._plan.request.recommends:
            yield "That is for all entrants. The first that passes ends the run."
        elif most > self.expected.documents:
            yield f"A close result needs up to {most} documents: {duration(seconds * most / self.expected.documents)}."
        if self._plan.auditor.gate.model.only_labels:
            calls = round(self._left * sum(self.expected.passes.values()))
            tokens = round(self._left * self.expected.tokens, -2)
            yield f"Expected calls: about {calls:,}" + (f", with about {tokens:,.0f} tokens." if tokens else ".")
        if seconds > _LONG_SECONDS and not self._plan.request.recommends:
            yield from self._best_ways(seconds)
        if (classifier := self._plan.request.classifier) and (public := DATASETS[classifier.dataset].default_model):
            larger = self.expected.size * _DISTILBERT_OPERATIONS_PER_TOKEN * seconds_per_operation()
            yield f"To audit DistilBERT instead, add --model {public} ({duration(larger)} on this machine's CPU)."

    def _on_the_clock(self, expected: Estimate, workers: int | None = None) -> float:
        attack = self._plan.settings.attack
        start = _NETWORKS_SECONDS if attack.traits.edits and attack.encoder != "none" else 0
        workers = min(workers or self._workers, max(expected.documents, 1))
        in_model = expected.model_seconds * min(self._estimator.busy_cores, workers)
        return start + self._left * (in_model + expected.other_seconds) / workers

    def _best_ways(self, seconds: float) -> list[str]:
        """Those that give up nothing come first, if they save a quarter of the time."""
        ways = [
            (loses, self._on_the_clock(self._estimator.estimate(changed)), words)
            for loses, changed, words in _cheaper(self._plan.settings)
        ]
        if self._workers == 1 and cores() > 1 and not self._plan.auditor.gate.model.served:
            ways.append((False, self._on_the_clock(self.expected, cores()), f"--workers {cores()} uses every core"))
        ways = [way for way in ways if way[1] < seconds]
        ways.sort(key=lambda way: (way[0] or way[1] > 0.75 * seconds, way[1]))
        return [f"To shorten it: {words} ({duration(shorter)})." for _, shorter, words in ways[:2]]


def _cheaper(settings: Settings) -> Iterator[tuple[bool, Settings, str]]:
    """For each way to spend less: whether the audit then answers another question, its settings, and what to do."""

    def changed(section: str, **values: Any) -> Settings:
        return settings.model_copy(update={section: getattr(settings, section).model_copy(update=values)})

    yield False, changed("verdict", until_settled=True), "--until-settled stops as soon as the answers are clear"
    yield True, changed("attack", method="none"), "--attack none leaves the stability test out"
    names = [split_budget(name)[0] for name in settings.explainers]
    smaller = tuple(dict.fromkeys(f"{name}@{LADDERS[name].amounts[0]}" if name in LADDERS else name for name in names))
    words = f"--explainer {','.join(smaller)} audits a smaller budget, which you would then have to ship"
    yield True, settings.model_copy(update={"explainers": smaller}), words


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"about {count(max(5 * round(seconds / 5), 5), 'second')}"
    if seconds < 90 * 60:
        return f"about {round(seconds / 60)} minutes"
    return f"about {round(seconds / 3600):,} hours"
