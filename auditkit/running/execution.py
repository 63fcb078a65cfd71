"""Chooses where a queue's jobs are carried out: in this process, in its threads, in workers or on a Ray cluster."""

import gc
import multiprocessing
import sys
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial

from auditkit.auditing.auditor import Auditor
from auditkit.auditing.plan import Plan, make_plan
from auditkit.auditing.timeout import can_interrupt
from auditkit.errors import InputError, describe
from auditkit.running import local
from auditkit.running.capacity import overlapping, worker_count
from auditkit.running.jobs import JobQueue
from auditkit.running.overlap import ThreadWorker, load_twin
from auditkit.running.pool import Records, work
from auditkit.running.sending import paths_to_send, pickled
from auditkit.running.worker import Loaded, load
from auditkit.settings.audit import RunSettings

Say = Callable[[str], None]


def machines(run: RunSettings) -> AbstractContextManager[None]:
    """Holds the connection to the Ray cluster, if the run has one. Refuses workers that cannot start here."""
    if run.ray:
        from auditkit.running.cluster import connected

        return connected(run.ray)
    if run.workers and sys.platform == "win32":
        raise InputError("--workers needs Linux or macOS. On Windows, use WSL or do without workers.")
    if run.workers and multiprocessing.current_process().daemon:
        raise InputError("Python lets a daemonic process, such as a pool's own worker, start no workers. Do without.")
    return nullcontext()


def start(plan: Plan, queue: JobQueue, say: Say, seconds: float) -> tuple[Loaded, Records]:
    """Waits until an auditor has loaded. Gives what that loaded, and the records of the queue's jobs as they are made.

    `say` tells the user something. `seconds` is how long the jobs are expected to take, one after another.
    """
    if not queue:
        return Loaded({}, plan.info.model.device), _audited(plan.auditor, queue)
    count, reason = worker_count(plan, seconds, queue.most_at_once)
    if plan.settings.run.has_workers:
        return _on_workers(plan, queue, say, count)
    if count == 1:
        say(f"Auditing in one process, since {reason}.")
        return _here(plan, queue, say)
    say(f"Auditing with {count} workers, since {reason}. --workers sets another number.")
    try:
        return _on_workers(plan, queue, say, count)
    except Exception as error:
        # Workers that nobody asked for must not fail an audit, as a pickle that needs the calling script would do.
        say(f"Auditing in one process after all, since the workers did not start. {describe(error)}")
    return _here(make_plan(plan.request), queue, say)


def _here(plan: Plan, queue: JobQueue, say: Say) -> tuple[Loaded, Records]:
    """Starts the audit in this process, with a thread for each document that may wait for a server."""
    run, auditor, model = plan.settings.run, plan.auditor, plan.auditor.gate.model
    if "timeout" in run.model_fields_set and run.timeout and not (can_interrupt() or model.served):
        say("run.timeout has no effect outside the main thread or on Windows. Use workers.")
    loaded = Loaded(auditor.load_attack(), model.device)
    threads = min(overlapping(plan), queue.most_at_once)
    if threads == 1:
        return loaded, _audited(auditor, queue)
    starters = [partial(ThreadWorker, threading.Lock())] * threads
    events = work(queue, starters, partial(load_twin, auditor, threads))
    return next(events), events


def _audited(auditor: Auditor, queue: JobQueue) -> Records:
    for job in iter(queue.take, None):
        yield from auditor.audit(job.row, job.label, job.explainers)


def _on_workers(plan: Plan, queue: JobQueue, say: Say, count: int) -> tuple[Loaded, Records]:
    """Starts the audit in `count` processes, or on a cluster, which finds its own number. Frees the plan's model."""
    settings, gate = plan.settings, plan.auditor.gate
    objects = pickled(plan.request.objects, remote=bool(settings.run.ray))
    inputs_left = (settings.model.max_inputs or sys.maxsize) - gate.caller.inputs
    if settings.run.ray:
        from auditkit.running import cluster

        paths, files = paths_to_send(settings)
        starters = cluster.actors(settings, files, queue.most_at_once, inputs_left, say)
        result = cluster.result
    else:
        paths, starters = {}, local.processes(settings, count, gate.model.device, inputs_left)
        result = partial(local.result, timeout=settings.run.timeout)
    if gate.model.served:
        settings = settings.model_copy(update={"model": settings.model.shared_by(len(starters))})
    events = work(queue, starters, partial(load, settings, objects, gate.model.sha256, paths), result)
    # The workers get the memory of this process's copy of the model.
    del plan.auditor, gate
    gc.collect()
    if "torch" in sys.modules:
        sys.modules["torch"].cuda.empty_cache()
    return next(events), events
