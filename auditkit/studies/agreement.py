"""The folder of a study of an explainer's sample count, and the mean agreements that it holds."""

from pathlib import Path
from statistics import fmean, median
from typing import Any

from auditkit.errors import refusing
from auditkit.metrics.intervals import Estimate, mean_interval
from auditkit.records.files import write_files
from auditkit.records.schema import DataInfo, ModelInfo
from auditkit.settings.samples import SampleSettings
from auditkit.values import Value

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


class Study:
    def __init__(self, info: StudyInfo, agreements: list[Agreement]) -> None:
        self.info, self.agreements = info, agreements
        self.measured = [each for each in agreements if each.reason is None]
        self.confidence: float = info.settings["verdict"]["confidence"]

    def curve(self, kind: str) -> dict[int, Estimate]:
        """Gives the mean `with_reference` or `between_seeds` at each count. It is empty if nothing was measured."""
        means = {n: self._mean([getattr(each, kind)[n] for each in self.measured]) for n in self.info.study.counts}
        return {n: mean for n, mean in means.items() if mean}

    def table_one(self) -> dict[str, Estimate | None]:
        """Gives the mean, the median and the least, over the other counts, of the agreement with the reference."""
        others = {n: mean for n, mean in self.curve("with_reference").items() if n != self.info.study.reference}
        if not others:
            return {}
        middle = median(each.mean for each in others.values())
        return {
            "mean": self._mean([fmean(each.with_reference[n] for n in others) for each in self.measured]),
            "median": Estimate(mean=middle, low=None, high=None, n=len(self.measured)),
            "min": min(others.values(), key=lambda each: each.mean),
        }

    def _mean(self, values: list[float]) -> Estimate | None:
        return mean_interval(values, self.confidence, (0, 1))


def read_study(folder: Path) -> Study:
    with refusing(f"Cannot read the study in {folder}"):
        # What follows the last newline is empty, or a line that a kill left unfinished.
        *whole_lines, _ = (folder / AGREEMENTS_FILE).read_bytes().split(b"\n")
        info = StudyInfo.model_validate_json((folder / STUDY_FILE).read_bytes())
        return Study(info, [Agreement.model_validate_json(line) for line in whole_lines])


def write_study(folder: Path, info: StudyInfo, agreements: list[Agreement]) -> None:
    """Replaces the folder's two files, so that a kill leaves each of them whole."""
    lines = "".join(each.model_dump_json() + "\n" for each in agreements)
    write_files(folder, {AGREEMENTS_FILE: lines, STUDY_FILE: info.model_dump_json(indent=2) + "\n"})
