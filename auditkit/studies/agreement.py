"""What a study of an explainer's sample count has measured, and its mean agreements."""

from pathlib import Path
from statistics import fmean, median
from typing import Any

from auditkit.errors import refusing
from auditkit.metrics.intervals import Estimate, mean_interval
from auditkit.records.schema import DataInfo, ModelInfo
from auditkit.settings.samples import SampleSettings
from auditkit.values import Value

STUDY_FILE = "study.json"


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


class Study(Value):
    """`study.json`: what was asked, of which model and data, and each document's agreements so far."""

    asked: SampleSettings
    explainer: str
    # Of the file that holds a user's explainer.
    explainer_sha256: str | None
    settings: dict[str, Any]
    model: ModelInfo
    data: DataInfo
    agreements: list[Agreement]

    @property
    def measured(self) -> list[Agreement]:
        return [each for each in self.agreements if each.reason is None]

    def curve(self, kind: str) -> dict[int, Estimate]:
        """Gives the mean `with_reference` or `between_seeds` at each count. It is empty if nothing was measured."""
        means = {n: self._mean([getattr(each, kind)[n] for each in self.measured]) for n in self.asked.counts}
        return {n: mean for n, mean in means.items() if mean}

    def table_one(self) -> dict[str, Estimate | None]:
        """Gives the mean, the median and the least, over the other counts, of the agreement with the reference."""
        others = {n: mean for n, mean in self.curve("with_reference").items() if n != self.asked.reference}
        if not others:
            return {}
        middle = median(each.mean for each in others.values())
        return {
            "mean": self._mean([fmean(each.with_reference[n] for n in others) for each in self.measured]),
            "median": Estimate(mean=middle, low=None, high=None, n=len(self.measured)),
            "min": min(others.values(), key=lambda each: each.mean),
        }

    def _mean(self, values: list[float]) -> Estimate | None:
        return mean_interval(values, self.settings["verdict"]["confidence"], (0, 1))


def read_study(folder: Path) -> Study:
    with refusing(f"Cannot read the study in {folder}"):
        return Study.model_validate_json((folder / STUDY_FILE).read_bytes())
