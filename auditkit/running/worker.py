"""What runs inside a worker. It loads an auditor once, then gives one record for each call, and writes nothing."""

import pickle
import threading
from dataclasses import dataclass, replace

from auditkit.auditing.assembly import make_auditor, open_gate
from auditkit.auditing.auditor import Auditor
from auditkit.auditing.request import Objects
from auditkit.errors import InputError, LimitReached, describe
from auditkit.models.gate import Spending
from auditkit.plugins import load_reference
from auditkit.records.schema import Record
from auditkit.running.faults import killing
from auditkit.running.jobs import Job
from auditkit.running.worker_setup import WorkerSetup, path_under
from auditkit.settings.audit import Settings

# What a worker keeps between calls. Every kind of worker runs all of its calls in one thread.
own = threading.local()


@dataclass(frozen=True)
class AuditorLoaded:
    """An auditor is loaded. `spent` is what checking its model took."""

    resources: dict[str, str]
    device: str
    spent: Spending

    @classmethod
    def of(cls, auditor: Auditor) -> "AuditorLoaded":
        return cls(auditor.resources, auditor.gate.model.device, auditor.gate.take_spending())


def started() -> None:
    """A worker's first call. On a cluster it waits for room, and until then the worker is given no job."""


def adopt(auditor: Auditor) -> AuditorLoaded:
    """Makes the auditor this worker's own."""
    own.auditor, own.next = auditor, None
    return AuditorLoaded.of(auditor)


def next_record(job: Job) -> Record:
    """The record of the job's first explainer. What a document's explainers share is kept for the rest of the job."""
    if own.next != (job.row.index, job.names):
        own.records = job.run_on(own.auditor)
    own.next = (job.row.index, job.names[1:])
    return next(own.records)


def load(setup: WorkerSetup) -> AuditorLoaded:
    """Builds the auditor in a worker's process. On a cluster, `own.root` holds the files that were sent."""
    paths = {name: str(path_under(own.root, path)) for name, path in setup.paths.items()}
    try:
        loaded = adopt(_build(setup, paths))
    except LimitReached:
        raise
    except Exception as error:
        cause = str(error) if isinstance(error, InputError) else describe(error)
        raise InputError(f"A worker cannot load what it was sent. {cause}") from None
    # The run records a resource under the user's name for it, not under the path of this node's copy.
    resources = loaded.resources
    for name in paths.keys() & setup.settings.attack.possible_paths().values():
        resources = {role: text.replace(paths[name], name) for role, text in resources.items()}
    return replace(loaded, resources=resources)


def _build(setup: WorkerSetup, paths: dict[str, str]) -> Auditor:
    settings, objects = _with_local_paths(setup.settings, pickle.loads(setup.objects), paths)
    gate = open_gate(settings, objects, pairs=setup.pairs)
    # Under the other workers' load, a server that batches requests together may round its answers differently.
    if gate.model.sha256 != setup.sha256 and not gate.model.served:
        raise InputError(
            f"It got another model (sha256 {gate.model.sha256[:12]}, not {setup.sha256[:12]}). "
            "Give a model that is the same each time it is loaded, such as a folder."
        )
    gate.guard = killing(settings.run.timeout)
    return make_auditor(settings, objects, gate)


def _with_local_paths(settings: Settings, objects: Objects, paths: dict[str, str]) -> tuple[Settings, Objects]:
    """Puts in the paths of this node's copies. Explainers keep their names, from which their seeds follow."""

    def moved(section: str, *keys: str) -> object:
        before = getattr(settings, section)
        return before.model_copy(update={key: paths[name] for key, name in before if key in keys and name in paths})

    explainers = {name: load_reference(paths[name]) for name in settings.explainers if name in paths}
    sections = {"model": moved("model", "name"), "attack": moved("attack", "method", *settings.attack.possible_paths())}
    return settings.model_copy(update=sections), replace(objects, explainers={**explainers, **objects.explainers})
