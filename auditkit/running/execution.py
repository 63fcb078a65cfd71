"""Chooses where a queue's jobs are carried out: in this process, in its threads, in workers or on a Ray cluster."""

import gc
import multiprocessing
import sys
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, closing, nullcontext
from functools import partial

from auditkit.auditing.auditor import Auditor
from auditkit.auditing.plan import Plan, make_plan
from auditkit.auditing.timeout import can_interrupt
from auditkit.errors import InputError, describe
from auditkit.running import local, pool, worker
from auditkit.running.capacity import overlapping, worker_count
from auditkit.running.jobs import JobQueue
from auditkit.running.overlap import ThreadWorker, load_twin
from auditkit.running.sending import paths_to_send, pickled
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


def carry_out(plan: Plan, queue: JobQueue, say: Say, seconds: float) -> pool.Events:
    """Takes jobs from the queue until it has none, and yields their records.

    `say` tells the user something. `seconds` is how long the jobs are expected to take, one after another.
    """
    if not queue:
        yield worker.Loaded({}, plan.info.model.device)
        return
    request, is_asked = plan.request, plan.settings.run.has_workers
    count, reason = worker_count(plan, seconds, queue.most_at_once)
    if count == 1 and not is_asked:
        say(f"Auditing in one process, since {reason}.")
        yield from _here(plan, queue, say)
        return
    if not is_asked:
        say(f"Auditing with {count} workers, since {reason}. --workers sets another number.")
    try:
        events = _on_workers(plan, queue, say, count)
        # The workers get the memory of this process's copy of the model.
        del plan
        gc.collect()
        if "torch" in sys.modules:
            sys.modules["torch"].cuda.empty_cache()
        first = next(events)
    except Exception as error:
        if is_asked:
            raise
        # Workers that nobody asked for must not fail an audit, as a pickle that needs the calling script would do.
        say(f"Auditing in one process after all, since the workers did not start. {describe(error)}")
        events = _here(make_plan(request), queue, say)
        first = next(events)
    with closing(events):
        yield first
        yield from events


def _here(plan: Plan, queue: JobQueue, say: Say) -> pool.Events:
    run, gate = plan.settings.run, plan.auditor.gate
    # A new auditor, since the forecast has tried out the plan's explainers.
    auditor = Auditor(plan.settings, plan.request.objects, gate)
    if "timeout" in run.model_fields_set and run.timeout and not (can_interrupt() or gate.model.served):
        say("run.timeout has no effect outside the main thread or on Windows. Use workers.")
    loaded = worker.Loaded(auditor.load_attack(), gate.model.device)
    threads = min(overlapping(plan), queue.most_at_once)
    if threads > 1:
        starters = [partial(ThreadWorker, threading.Lock())] * threads
        yield from pool.work(queue, starters, partial(load_twin, auditor, threads))
        return
    yield loaded
    for job in iter(queue.take, None):
        yield from auditor.audit(job.row, job.label, job.explainers)


def _on_workers(plan: Plan, queue: JobQueue, say: Say, count: int) -> pool.Events:
    """`count` is the number of workers on this machine. A cluster finds its own."""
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
    load = partial(worker.load, settings, objects, plan.request.pairs, gate.model.sha256, paths)
    return pool.work(queue, starters, load, result)
