"""The work of a sequential run: documents in their drawn order, until each explainer's outcomes are settled.

Records are judged strictly in that order. One that a worker finishes early waits for its turn, and then loses whatever
is no longer needed. So the folder holds the same records with any number of workers, and after any resume.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from auditkit import reasons
from auditkit.records.folder import RunData
from auditkit.records.schema import SPARED, Record, RunInfo
from auditkit.running.jobs import Job, JobQueue
from auditkit.running.writer import Key, RunWriter
from auditkit.verdict.axes import AXES
from auditkit.verdict.axis import Case
from auditkit.verdict.scores import ScoredRun
from auditkit.verdict.stopping import early_stop, noise_will_do

# A look reads all the records so far, so a long run looks only when it has grown by this share.
_GROWTH_PER_LOOK = 0.02


@dataclass
class _Track:
    """One explainer's way through the documents."""

    # Its name in the folder, which is a pseudonym in a redacted run.
    name: str
    needed: set[str]
    judged: list[Record] = field(default_factory=list)
    # By draw: the records that are not yet judged, and whether the folder already has each.
    early: dict[int, tuple[Record, bool]] = field(default_factory=dict)
    settled: list[str] = field(default_factory=list)
    looked_at: int = 0

    def has(self, draw: int) -> bool:
        """Whether that document needs no more work."""
        if not self.needed or draw < len(self.judged):
            return True
        return draw in self.early and set(self.early[draw][0].settled) <= set(self.settled)


class SequentialQueue(JobQueue):
    """`jobs` has every document with every explainer, in the drawn order. `names` gives their names in the folder."""

    def __init__(
        self,
        jobs: Sequence[Job],
        max_failures: int,
        deadline: float,
        info: RunInfo,
        names: Mapping[str, str],
        earlier: Sequence[Record],
    ) -> None:
        super().__init__(sorted(jobs, key=lambda job: job.draw), max_failures, deadline)
        self._info, self._names = info, names
        self._draws = {job.row.index: job.draw for job in jobs}
        self._axes = [axis for axis in AXES.values() if axis.applies(ScoredRun(RunData(info, [])))]
        self._tracks = {name: _Track(name, {axis.name for axis in self._axes}) for name in names.values()}
        for record in earlier:
            if record.status != "error":
                self._tracks[record.explainer].early[self._draws[record.row]] = record, True
        self._unwritten = [record for track in self._tracks.values() for record in self._advance(track)]
        self._narrow()

    @property
    def is_over(self) -> bool:
        return not any(track.needed for track in self._tracks.values())

    def take(self) -> Job | None:
        job = super().take()
        self._narrow()
        return job

    def store(self, record: Record, writer: RunWriter) -> None:
        track = self._tracks[record.explainer]
        track.early[self._draws[record.row]] = record, False
        self._unwritten += self._advance(track)
        if not track.needed:
            for surplus, is_stored in track.early.values():
                if not is_stored:
                    writer.count_dropped(surplus)
            track.early.clear()
        self._flush(writer)
        self._narrow()

    def finish(self, order: Sequence[Key], writer: RunWriter) -> Sequence[Key]:
        """A retried document can settle an outcome sooner than it did in the earlier run."""
        self._flush(writer)
        tracks = ((key, self._tracks[key[1]]) for key in order)
        return [key for key, track in tracks if track.needed or self._draws[key[0]] < len(track.judged)]

    def _flush(self, writer: RunWriter) -> None:
        while self._unwritten:
            writer.append(self._unwritten.pop(0))

    def cases(self) -> Iterator[Case]:
        for track in self._tracks.values():
            yield from self._cases(track)

    def _cases(self, track: _Track) -> list[Case]:
        scored = ScoredRun(RunData(self._info, track.judged))
        return [Case(scored, track.name, axis) for axis in self._axes]

    def _advance(self, track: _Track) -> Iterator[Record]:
        """Judges the records whose turn has come. Gives those that the folder lacks."""
        while track.needed and track.has(draw := len(track.judged)):
            found, is_stored = track.early.pop(draw)
            track.judged.append(record := without_axes(found, track.settled))
            if not is_stored or record.settled != found.settled:
                yield record
            if draw + 1 >= track.looked_at * (1 + _GROWTH_PER_LOOK):
                track.looked_at = draw + 1
                self._look(track)

    def _look(self, track: _Track) -> None:
        for case in self._cases(track):
            if case.axis.name not in track.needed:
                continue
            if early_stop(case):
                track.needed.remove(case.axis.name)
                track.settled.append(case.axis.name)
            elif SPARED not in track.settled and noise_will_do(case):
                track.settled.append(SPARED)

    def _narrow(self) -> None:
        """Cuts the next job down to the work that is still needed."""
        if self.is_over:
            self._waiting.clear()
            self._returned.clear()
        while self._waiting:
            job = self._waiting.popleft()
            tracks = {name: self._tracks[self._names[name]] for name in job.names}
            if settled := {name: tuple(track.settled) for name, track in tracks.items() if not track.has(job.draw)}:
                self._waiting.appendleft(replace(job, names=tuple(settled), settled=settled))
                return


def without_axes(record: Record, axes: Sequence[str]) -> Record:
    """The record as it would be had those axes not been measured."""
    fields: dict[str, Any] = {"settled": list(axes)}
    if "faithfulness" in axes:
        fields |= {"faithfulness": {}, "bounds": None, "untied_srg": None, "odds_effects": [], "held_out": None}
    if not {"stability", SPARED}.isdisjoint(axes) and record.status == "ok":
        flags = zip(record.flags, record.flag_codes, strict=True)
        own = [(flag, code) for flag, code in flags if code != reasons.NO_SYNONYMS.code]
        fields |= {"flags": [flag for flag, _ in own], "flag_codes": [code for _, code in own], "language": None}
        reason, noise = (reasons.SETTLED, None) if "stability" in axes else (reasons.NOISE_ONLY, record.floor_rbo)
        fields |= {"attack": None, "floor_rbo": noise, "least_alike": None}
        fields |= {"attack_reason": str(reason), "attack_reason_code": reason.code}
    return record.model_copy(update=fields)
