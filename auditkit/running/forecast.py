"""What an audit will cost on this machine, and how a long one can be shortened."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from auditkit.attack.cost import expected_language_seconds, expected_passes
from auditkit.attack.quotes import COPIES
from auditkit.auditing.ceiling import EXACT_UNITS
from auditkit.auditing.faithfulness import curve_steps
from auditkit.auditing.plan import Plan, make_plan
from auditkit.auditing.quotes import EXPECTED_CALLS
from auditkit.auditing.request import Request
from auditkit.auditing.units import cut
from auditkit.data.cells import tokens_of
from auditkit.data.named import DATASETS
from auditkit.document import Document, count_words
from auditkit.explainers.cost import Cost, expected_cost
from auditkit.explainers.registry import COLUMN_PREFIX, SELF
from auditkit.running import timing
from auditkit.running.capacity import cores, worker_count
from auditkit.settings.audit import Settings
from auditkit.settings.budgets import LADDERS, split_budget
from auditkit.wording import count

# So many are looked at, to stand for all the chosen documents.
_DOCUMENTS = 50
# A run that stops early has typically done so after so many documents.
_UNTIL_SETTLED = 20
_TOP_WORDS_PASSES = 150
_LONG_SECONDS = 3600
# Importing and loading the attack's networks, in every process at once.
_NETWORKS_SECONDS = 25
_PURPOSES = {
    "other": "find the best that an explainer could do",
    "explain": "explain the documents",
    "faithfulness": "test faithfulness",
    "attack": "search for harmful edits",
    "verify": "check those edits under new seeds",
}


@dataclass
class Estimate:
    documents: int
    passes: Counter[str] = field(default_factory=Counter)
    # The tokens of all passes, or their words where the model does not tell.
    size: float = 0
    # The attack's language checks, and what a user's explainer computes itself.
    other_seconds: float = 0
    # Of the prompts and replies, for a language model that writes its label. Otherwise 0.
    tokens: float = 0


class Forecast:
    """The expected cost of a run that has `done` records already, and must make at least `due` more."""

    def __init__(self, plan: Plan, done: int = 0, due: int = 0) -> None:
        self._plan, self._model = plan, plan.auditor.gate.model
        self._rows = [row for row in plan.selection.rows if row.problem is None]
        looked_at = (Document.of(row.fields) for row in self._rows[:: len(self._rows) // _DOCUMENTS + 1])
        documents = (cut(self._model.fit(each), self._model, plan.settings) for each in looked_at)
        self._documents = sorted(filter(len, documents), key=len)
        self._seconds_per_size, self._busy_cores, self._trials = timing.measure(plan, self._documents)
        self.expected = self._estimate(plan.settings)
        records = self.expected.documents * len(plan.settings.explainers)
        # The share of the work that is left. A run that stops early may be past the documents that were expected.
        self._left = max(records - done, due) / max(records, 1)
        # In one process.
        self.seconds = self._left * (self.expected.size * self._seconds_per_size + self.expected.other_seconds)
        self._workers = worker_count(plan, self.seconds, len(plan.selection.rows))[0]
        self._clock_seconds = self._on_the_clock(self.expected, self._workers)

    def sentences(self) -> Iterator[str]:
        """Yields the expected time, and then what else the user should know before the run."""
        request, expected, seconds, most = self._plan.request, self.expected, self._clock_seconds, len(self._rows)
        yield f"Expected time: {duration(seconds)}, for {count(expected.documents, 'document')}."
        chosen, needed = self._plan.info.data.chosen, request.settings.verdict.min_documents
        if chosen < needed:
            yield f"This run cannot end in a pass: that needs {needed:,} documents, and it has {chosen:,}."
        if request.recommends:
            yield "That is for all entrants. The first that passes ends the run."
        elif most > expected.documents:
            yield f"A close result needs up to {most} documents: {duration(seconds * most / expected.documents)}."
        if self._model.only_labels:
            calls, tokens = round(self._left * expected.passes.total()), round(self._left * expected.tokens, -2)
            yield f"Expected calls: about {calls:,}" + (f", with about {tokens:,.0f} tokens." if tokens else ".")
        if seconds > _LONG_SECONDS and not request.recommends:
            yield from self._best_ways()
        public = request.classifier and DATASETS[request.classifier.dataset].default_model
        if public:
            larger = duration(expected.size * timing.distilbert_seconds_per_token())
            yield f"To audit DistilBERT instead, add --model {public} ({larger} on this machine's CPU)."

    def _on_the_clock(self, expected: Estimate, workers: int) -> float:
        attack = self._plan.settings.attack
        start = _NETWORKS_SECONDS if attack.traits.edits and attack.encoder != "none" else 0
        workers = min(workers, max(expected.documents, 1))
        in_model = expected.size * self._seconds_per_size * min(self._busy_cores, workers)
        return start + self._left * (in_model + expected.other_seconds) / workers

    def _best_ways(self) -> list[str]:
        """The two best ways to shorten the audit. Those that give up nothing come first, if they save a quarter."""
        ways = [
            (loses, self._on_the_clock(self._estimate(settings), self._workers), words)
            for loses, settings, words in _cheaper(self._plan.settings)
        ]
        if self._workers == 1 and not self._model.served:
            ways.append((False, self._on_the_clock(self.expected, cores()), f"--workers {cores()} uses every core"))
        ways = [way for way in ways if way[1] < self._clock_seconds]
        ways.sort(key=lambda way: (way[0] or way[1] > 0.75 * self._clock_seconds, way[1]))
        return [f"To shorten it: {words} ({duration(shorter)})." for _, shorter, words in ways[:2]]

    def _estimate(self, settings: Settings) -> Estimate:
        total = Estimate(len(self._rows))
        if settings.verdict.until_settled:
            total.documents = min(total.documents, max(_UNTIL_SETTLED, settings.verdict.min_documents))
        share = total.documents / max(len(self._documents), 1)
        for document in self._documents:
            size = timing.size_of(document, self._model)
            for purpose, cost, seconds in self._steps(document, settings):
                total.passes[purpose] += round(share * cost.passes)
                total.size += share * cost.passes * cost.weight * size
                total.other_seconds += share * seconds
                each = self._model.expected_tokens(document.fields, with_quotes=cost.weight > 1)
                total.tokens += share * cost.passes * each
        return total

    def _trial(self, name: str, document: Document, settings: Settings) -> timing.Trial:
        """What one explanation of the document takes: as it was tried out, or as is known of a built-in explainer."""
        if name.startswith(COLUMN_PREFIX):
            cells = (row.extra[name.removeprefix(COLUMN_PREFIX)] for row in self._rows)
            return timing.Trial(Cost(0, 1), gives_quotes=any(map(tokens_of, cells)))
        known = expected_cost(name, document, self._model, settings) or Cost(0, 1)
        return self._trials.get(name, timing.Trial(known, gives_quotes=name == SELF))

    def _steps(self, document: Document, settings: Settings) -> Iterator[tuple[str, Cost, float]]:
        """For each step of a document's audit: its purpose, its passes, and its seconds outside the model."""
        words, units = count_words(document.text), len(document)
        points = curve_steps(document, settings.faithfulness) or units
        curves = Cost(2 * points * len(self._plan.info.model.corruptions), 0.85)
        searched = 2 * units + settings.faithfulness.ceiling_passes + _TOP_WORDS_PASSES
        trials = {name: self._trial(name, document, settings) for name in settings.explainers}
        if not all(trial.gives_quotes for trial in trials.values()):
            yield "other", Cost(2**units if units <= EXACT_UNITS else searched, 0.7), 0
        for name, (one, seconds_per_word, gives_quotes) in trials.items():
            seconds = seconds_per_word * words
            yield "explain", one, seconds
            yield "faithfulness", Cost(1 + EXPECTED_CALLS, 0.7) if gives_quotes else curves, 0
            if name.startswith(COLUMN_PREFIX) or not settings.attack.traits.measures_stability:
                continue
            if gives_quotes:
                yield "verify", one, seconds
                yield "attack", Cost(COPIES, 1), expected_language_seconds(settings.attack, words, 1)
                yield "attack", Cost(COPIES * one.passes, one.weight), COPIES * seconds
            else:
                attack, verify = expected_passes(settings.attack, words, one.passes)
                explanations = (attack + verify) / max(one.passes, words, 1)
                yield "attack", Cost(attack, one.weight), expected_language_seconds(settings.attack, words, one.passes)
                yield "verify", Cost(verify, one.weight), explanations * seconds


def estimate_lines(request: Request) -> Iterator[str]:
    """Loads the model, and yields what `--estimate` prints. The last line has the expected passes and time."""
    plan = make_plan(request, evenly=False)
    forecast, sent = Forecast(plan), plan.auditor.gate.caller
    for purpose, passes in forecast.expected.passes.items():
        yield f"{passes:>12,} model passes to {_PURPOSES[purpose]}"
    yield f"This estimate made {count(sent.calls, 'call')} of the model, with {count(sent.inputs, 'input')}."
    expected_time, *remarks = forecast.sentences()
    yield from remarks
    yield f"Expected passes: about {forecast.expected.passes.total():,}. {expected_time}"


def _cheaper(settings: Settings) -> Iterator[tuple[bool, Settings, str]]:
    """For each way to spend less: whether it changes the question, its settings, and what to do."""
    early = settings.changed({"verdict.until_settled": True})
    yield False, early, "--until-settled stops as soon as the answers are clear"
    yield True, settings.changed({"attack.method": "none"}), "--attack none leaves the stability test out"
    names = [split_budget(name)[0] for name in settings.explainers]
    smaller = tuple(dict.fromkeys(f"{name}@{LADDERS[name].amounts[0]}" if name in LADDERS else name for name in names))
    words = f"--explainer {','.join(smaller)} audits a smaller budget, which you would then have to ship"
    yield True, settings.changed({"explainers": smaller}), words


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"about {count(max(5 * round(seconds / 5), 5), 'second')}"
    if seconds < 90 * 60:
        return f"about {round(seconds / 60)} minutes"
    return f"about {round(seconds / 3600):,} hours"
