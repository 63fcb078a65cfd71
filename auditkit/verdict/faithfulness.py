"""The faithfulness axis: SRG as a share of the best SRG known."""

from collections.abc import Iterator

from auditkit.metrics.intervals import ROUNDING, Score
from auditkit.records.schema import Record
from auditkit.verdict.axis import Axis, Case, Obstacle, Outcome
from auditkit.verdict.conditions import enough_documents, few_lost
from auditkit.verdict.scores import ScoredRun

_REACHES = "reaches {figure} of the best attainable score, and {threshold} is required."


def _score(run: ScoredRun, record: Record) -> Score | None:
    """None where every order of the document's units scores the same."""
    srg, ceiling = run.srg(record), run.ceilings.get(record.row, 0.0)
    return (srg, ceiling) if record.status == "ok" and srg is not None and ceiling > ROUNDING else None


def _caveats(case: Case, _: Outcome) -> Iterator[str]:
    judged = (record.faithfulness.get(case.run.info.model.verdict_corruption) for record in case.records)
    if any(measured and measured.in_sample for measured in judged):
        yield "This explainer optimised the very score that it is judged by (in-sample), which flatters it."


def _remedy(_: Case) -> str:
    return "Do not offer these explanations as the model’s reasons. Try another explainer, or a larger budget."


def _mismatch(old: ScoredRun, new: ScoredRun) -> Obstacle | None:
    first, second = old.info.model.verdict_corruption, new.info.model.verdict_corruption
    if first == second:
        return None
    return Obstacle(
        f"Faithfulness cannot be compared: it was judged under {first}, and now under {second}.",
        "Give both models as functions, so that words are deleted from both.",
    )


FAITHFULNESS = Axis(
    name="faithfulness",
    adjective="faithful",
    measure="share of best SRG",
    range=(-1.0, 1.0),
    as_percent=True,
    findings={
        "pass": f"Its top words drive the model: it {_REACHES}",
        "fail": f"Its top words miss what drives the model: it {_REACHES}",
        "inconclusive": f"It {_REACHES}",
    },
    unmeasured="Not measured.",
    score=_score,
    is_evidence=lambda _: True,
    applies=lambda _: True,
    conditions=(few_lost, enough_documents),
    caveats=_caveats,
    remedy=_remedy,
    mismatch=_mismatch,
)
