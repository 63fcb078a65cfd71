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
from auditkit.running.agenda import Job
from auditkit.running.faults import killing
from auditkit.running.shipment import Shipment, mirrored
from auditkit.settings.audit import Settings


@dataclass(frozen=True)
class Ready:
    """An auditor is loaded. `spent` is what checking its model took."""

    resources: dict[str, str]
    device: str
    spent: Spending

    @classmethod
    def of(cls, auditor: Auditor) -> "Ready":
        resources = auditor.resources
        return cls(resources, auditor.gate.model.device, auditor.gate.take_spending())


class Worker:
    """`root` is where the shipment's files were put."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._records: Iterator[Record] = iter(())
        self._next: tuple[int, tuple[str, ...]] | None = None

    def load(self, shipment: Shipment) -> Ready:
        places = {name: str(mirrored(self._root, path)) for name, path in shipment.places.items()}
        settings, objects = _moved(shipment.settings, pickle.loads(shipment.objects), places)
        gate = open_gate(settings, objects, pairs=shipment.pairs)
        if gate.model.sha256 != shipment.sha256:
            raise InputError(
                f"It got another model (sha256 {gate.model.sha256[:12]}, not {shipment.sha256[:12]}). "
                "Give a model that is the same each time it is loaded, such as a folder."
            )
        gate.guard = killing(settings.run.timeout)
        self._auditor = make_auditor(settings, objects, gate)
        ready = Ready.of(self._auditor)
        resources = dict(ready.resources)
        for name in places.keys() & shipment.settings.attack.possible_paths().values():
            resources = {role: text.replace(places[name], name) for role, text in resources.items()}
        return replace(ready, resources=resources)

    def audit(self, job: Job) -> Record:
        """The job's next record. What a document's explainers share is kept for the rest of the job."""
        if self._next != (job.row.index, job.names):
            self._records = self._auditor.audit(job.row, job.label, job.names)
        self._next = (job.row.index, job.names[1:])
        return next(self._records)


def _moved(settings: Settings, objects: Objects, places: dict[str, str]) -> tuple[Settings, Objects]:
    """With paths as they are on this machine. Explainers keep their names, from which their seeds follow."""

    def move(section: str, *keys: str) -> object:
        own = getattr(settings, section)
        return own.model_copy(update={key: places.get(getattr(own, key), getattr(own, key)) for key in keys})

    explainers = {name: load_reference(places[name]) for name in settings.explainers if name in places}
    attack = move("attack", "method", *settings.attack.possible_paths())
    moved = settings.model_copy(update={"model": move("model", "name"), "attack": attack})
    return moved, replace(objects, explainers={**explainers, **objects.explainers})
