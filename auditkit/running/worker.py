"""Inside a worker: it loads the model once, then gives one record for each request. It never writes to the run."""

import pickle
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from auditkit.auditing.assembly import make_auditor, open_gate
from auditkit.auditing.auditor import Auditor
from auditkit.auditing.request import Objects
from auditkit.errors import InputError
from auditkit.models.gate import Spending
from auditkit.plugins import load_reference
from auditkit.records.schema import Record
from auditkit.running.faults import killing
from auditkit.running.jobs import Job
from auditkit.running.worker_setup import WorkerSetup, path_under
from auditkit.settings.audit import Settings


@dataclass(frozen=True)
class AuditorLoaded:
    """An auditor is loaded. `spent` is what checking its model took."""

    resources: dict[str, str]
    device: str
    spent: Spending

    @classmethod
    def of(cls, auditor: Auditor) -> "AuditorLoaded":
        return cls(auditor.resources, auditor.gate.model.device, auditor.gate.take_spending())


class Worker:
    """`root` holds the files that were sent to a cluster's node."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._records: Iterator[Record] = iter(())
        self._next: tuple[int, tuple[str, ...]] | None = None

    def load(self, setup: WorkerSetup) -> AuditorLoaded:
        paths = {name: str(path_under(self._root, path)) for name, path in setup.paths.items()}
        settings, objects = _with_local_paths(setup.settings, pickle.loads(setup.objects), paths)
        gate = open_gate(settings, objects, pairs=setup.pairs)
        # Under the other workers' load, a server that batches requests together may round its answers differently.
        if gate.model.sha256 != setup.sha256 and not gate.model.served:
            raise InputError(
                f"It got another model (sha256 {gate.model.sha256[:12]}, not {setup.sha256[:12]}). "
                "Give a model that is the same each time it is loaded, such as a folder."
            )
        gate.guard = killing(settings.run.timeout)
        self._auditor = make_auditor(settings, objects, gate)
        ready = AuditorLoaded.of(self._auditor)
        resources = dict(ready.resources)
        # The run records a resource under the user's name for it, not under the path of this node's copy.
        for name in paths.keys() & setup.settings.attack.possible_paths().values():
            resources = {role: text.replace(paths[name], name) for role, text in resources.items()}
        return replace(ready, resources=resources)

    def audit(self, job: Job) -> Record:
        """The job's next record. What a document's explainers share is kept for the rest of the job."""
        if self._next != (job.row.index, job.names):
            self._records = job.run_on(self._auditor)
        self._next = (job.row.index, job.names[1:])
        return next(self._records)


def _with_local_paths(settings: Settings, objects: Objects, paths: dict[str, str]) -> tuple[Settings, Objects]:
    """With paths as they are on this machine. Explainers keep their names, from which their seeds follow."""

    def move(section: str, *keys: str) -> object:
        own = getattr(settings, section)
        return own.model_copy(update={key: paths.get(getattr(own, key), getattr(own, key)) for key in keys})

    explainers = {name: load_reference(paths[name]) for name in settings.explainers if name in paths}
    attack = move("attack", "method", *settings.attack.possible_paths())
    moved = settings.model_copy(update={"model": move("model", "name"), "attack": attack})
    return moved, replace(objects, explainers={**explainers, **objects.explainers})
