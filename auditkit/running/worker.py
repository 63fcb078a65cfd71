"""What runs inside a worker. It loads an auditor once, then gives one record for each call, and writes nothing."""

import os
import pickle
import threading
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from auditkit.auditing.auditor import Auditor
from auditkit.auditing.plan import open_model
from auditkit.auditing.request import Objects
from auditkit.auditing.timeout import time_limit
from auditkit.errors import InputError, LimitReached, describe
from auditkit.plugins import load_reference
from auditkit.records.schema import Record
from auditkit.running.jobs import Job
from auditkit.settings.audit import Settings

# What a worker keeps between calls. Every kind of worker runs all of its calls in one thread.
own = threading.local()


class Loaded(NamedTuple):
    """Says that an auditor is ready, with the attack's resources by role and the model's device."""

    resources: dict[str, str]
    device: str


def started() -> None:
    """A worker's first call. On a cluster it waits for room, and until then the worker is given no job."""


def next_record(job: Job) -> Record:
    """The record of the job's first explainer. What a document's explainers share is kept for the rest of the job."""
    if getattr(own, "next", None) != (job.row.index, list(job.explainers)):
        own.records = own.auditor.audit(job.row, job.label, job.explainers)
    own.next = (job.row.index, list(job.explainers)[1:])
    return next(own.records)


def load(settings: Settings, pickled: bytes, sha256: str, sent: dict[str, str]) -> Loaded:
    """Builds the auditor in a worker's process, from the pickled `Objects`. Its model must hash to `sha256`.

    On a cluster, `sent` gives the path of this node's copy for each name in the settings that is a path.
    """
    copies = {name: os.path.abspath(path) for name, path in sent.items()}  # noqa: PTH100  (it also drops "..")
    try:
        moved, objects = _with_copies(settings, pickle.loads(pickled), copies)
        model = open_model(moved, objects)
        # Under the other workers' load, a server that batches requests together may round its answers differently.
        if model.sha256 != sha256 and not model.served:
            raise InputError(
                f"It got another model (sha256 {model.sha256[:12]}, not {sha256[:12]}). "
                "Give a model that is the same each time it is loaded, such as a folder."
            )
        own.auditor = Auditor(moved, objects, model, partial(time_limit, settings.run.timeout, kills=True))
        resources = own.auditor.load_attack()
    except LimitReached:
        raise
    except Exception as error:
        cause = str(error) if isinstance(error, InputError) else describe(error)
        raise InputError(f"A worker cannot load what it was sent. {cause}") from None
    # The run records a resource under the user's name for it, not under the path of this node's copy.
    for name in copies.keys() & settings.attack.possible_paths().values():
        resources = {role: text.replace(copies[name], name) for role, text in resources.items()}
    return Loaded(resources, model.device)


def _with_copies(settings: Settings, objects: Objects, copies: dict[str, str]) -> tuple[Settings, Objects]:
    """Puts in the paths of this node's copies. Explainers keep their names, from which their seeds follow."""
    names = {f"attack.{key}": name for key, name in settings.attack.possible_paths().items()}
    names |= {"attack.method": settings.attack.method, "model.name": settings.model.name or ""}
    settings = settings.changed({key: copies[name] for key, name in names.items() if name in copies})
    explainers = {name: load_reference(copies[name]) for name in settings.explainers if name in copies}
    return settings, replace(objects, explainers={**explainers, **objects.explainers})
