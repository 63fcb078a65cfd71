"""The folder of a study of an explainer's sample count, and what follows from it."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from statistics import fmean, median
from typing import Any

from auditkit.errors import InputError, describe
from auditkit.metrics.intervals import Estimate, mean_interval
from auditkit.records.schema import DataInfo, ModelInfo
from auditkit.settings.samples import SampleSettings
from auditkit.values import Value
from auditkit.wording import count

STUDY_FILE = "study.json"
AGREEMENTS_FILE = "agreements.jsonl"


class StudyInfo(Value):
    study: SampleSettings
    explainer: str
    # Of the file that holds a user's explainer.
    explainer_sha256: str | None = None
    settings: dict[str, Any]
    model: ModelInfo
    data: DataInfo


class Agreement(Value):
    """One document's mean RBOs, by sample count."""

    row: int
    # Why the document could not be measured.
    reason: str | None = None
    words: int | None = None
    with_reference: dict[int, float] = {}
    between_seeds: dict[int, float] = {}
    # Whether a user's explainer gave other weights for another seed, and for another count. None: not checked.
    seed_matters: bool | None = None
    count_matters: bool | None = None


@dataclass(frozen=True)
class Study:
    info: StudyInfo
    agreements: list[Agreement]

    @cached_property
    def measured(self) -> list[Agreement]:
        return [each for each in self.agreements if each.reason is None]

    @property
    def skipped(self) -> Counter[str]:
        return Counter(each.reason for each in self.agreements if each.reason)

    @property
    def confidence(self) -> float:
        return float(self.info.settings["verdict"]["confidence"])

    def _mean(self, values: list[float]) -> Estimate | None:
        return mean_interval(values, self.confidence, (0, 1))

    def curve(self, kind: str) -> dict[int, Estimate]:
        """`with_reference` or `between_seeds` by count, over the documents."""
        values = {n: [getattr(each, kind)[n] for each in self.measured] for n in self.info.study.counts}
        return {n: estimate for n, own in values.items() if (estimate := self._mean(own))}

    def table_one(self) -> dict[str, Estimate | None]:
        """The mean, the median and the least, over the other counts, of the mean agreement with the reference."""
        others = [n for n in self.info.study.counts if n != self.info.study.reference]
        if not others or not self.measured:
            return {}
        curve = self.curve("with_reference")
        middle = median(curve[n].mean for n in others)
        return {
            "mean": self._mean([fmean(each.with_reference[n] for n in others) for each in self.measured]),
            "median": Estimate(mean=middle, low=None, high=None, n=len(self.measured)),
            "min": min((curve[n] for n in others), key=lambda estimate: estimate.mean),
        }


@dataclass(frozen=True)
class SamplesNeeded:
    """Sample counts among those tried; None where none of them does."""

    # The smallest count whose interval reaches the wanted agreement.
    possible: int | None
    # The smallest count that reaches it, as all larger counts do: by its mean, and by its whole interval.
    likely: int | None
    sure: int | None


def samples_needed(curve: dict[int, Estimate], agreement: float) -> SamplesNeeded:
    def first_of_tail(reaches: Callable[[Estimate], bool]) -> int | None:
        return min(takewhile(lambda n: reaches(curve[n]), sorted(curve, reverse=True)), default=None)

    return SamplesNeeded(
        min((n for n, each in curve.items() if each.high is None or each.high >= agreement), default=None),
        first_of_tail(lambda each: each.mean >= agreement),
        first_of_tail(lambda each: each.low is not None and each.low >= agreement),
    )


def conclusion(study: Study) -> str:
    """An explainer that ignores the seed or the count agrees with itself for the wrong reason, and gets no number."""
    name, asked = study.info.explainer, study.info.study
    if all(each.count_matters is False for each in study.measured):
        return (
            f"{asked.argument} changes no weight of {name}, so no count can be advised. Check --argument. If the "
            "value is used when the explainer is made, give --explainer its class."
        )
    if all(each.seed_matters is False for each in study.measured):
        return (
            f"{name} ignores task.seed, so its agreement between seeds hides its noise and no count can be advised. "
            "Draw its samples from task.seed, and repeat the study."
        )
    return advice(study.curve("between_seeds"), asked.agreement, asked.argument)


def advice(curve: dict[int, Estimate], agreement: float, argument: str | None = None) -> str:
    needed, most = samples_needed(curve, agreement), max(curve)
    goal = f"a mean RBO of {agreement:g} between seeds"
    if needed.likely is None:
        doubt = "" if needed.possible is None else f" The intervals do not rule out {needed.possible:,}."
        return (
            f"No tried count reliably gives {goal}: the largest, {most:,}, gives {curve[most].mean:.3f}.{doubt} "
            "Try larger --counts, or accept a lower --agreement."
        )
    answer = f"{needed.likely:,} samples give {goal}"
    answer += ", and fewer were not tried." if needed.likely == min(curve) else "."
    if needed.sure is None:
        return (
            f"{answer} That is uncertain on {count(curve[most].n, 'document')}: the intervals allow anything from "
            f"{needed.possible:,} to more than {most:,}. Raise --limit to narrow them."
        )
    span = "" if needed.possible == needed.sure else f"The intervals allow {needed.possible:,} to {needed.sure:,}. "
    return f"{answer} {span}To be safe, use {argument or '--set lime.samples'}={needed.sure}."


def read_study(folder: Path) -> Study:
    try:
        # What follows the last newline is empty, or a line that a kill left unfinished.
        *whole_lines, _ = (folder / AGREEMENTS_FILE).read_bytes().split(b"\n")
        info = StudyInfo.model_validate_json((folder / STUDY_FILE).read_bytes())
        return Study(info, [Agreement.model_validate_json(line) for line in whole_lines])
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read the study in {folder}: {describe(error)}") from error
