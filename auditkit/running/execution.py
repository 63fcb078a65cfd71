"""Chooses where a queue's jobs are carried out: in this process, in its threads, in workers or on a Ray cluster."""

import gc
import multiprocessing
import sys
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import replace
from functools import partial

from auditkit.auditing.assembly import make_auditor
from auditkit.auditing.plan import Plan, make_plan
from auditkit.auditing.request import Request
from auditkit.errors import InputError, describe
from auditkit.running.capacity import default_workers, overlapping
from auditkit.running.faults import can_interrupt, interrupting
from auditkit.running.jobs import JobQueue
from auditkit.running.overlap import ThreadWorker, load_twin
from auditkit.running.pool import Events as Events
from auditkit.running.pool import Pool
from auditkit.running.worker import AuditorLoaded as AuditorLoaded
from auditkit.running.worker import load
from auditkit.running.worker_setup import make_setup
from auditkit.settings.run import RunSettings

Say = Callable[[str], None]


def machines(run: RunSettings) -> AbstractContextManager[None]:
    """Holds the connection to the Ray cluster, if the run has one."""
    if run.workers and not run.ray and sys.platform == "win32":
        raise InputError("--workers needs Linux or macOS. On Windows, use WSL or do without workers.")
    if run.workers and not run.ray and multiprocessing.current_process().daemon:
        raise InputError("Python lets a daemonic process, such as a pool's own worker, start no workers. Do without.")
    if not run.ray:
        return nullcontext()
    from auditkit.running.cluster import connected

    return connected(run.ray)


def plan_for(request: Request) -> Plan:
    """Loads the model and chooses the documents. The attack's networks are loaded later, by whoever audits."""
    return make_plan(request, interrupting(request.settings.run.timeout))


def documents_at_once(plan: Plan, seconds: float) -> int:
    """How many will be audited at once, if one after another would take so long. Ray's own choice counts as 1."""
    run = plan.settings.run
    if run.has_workers:
        return min(run.workers or 1, len(plan.selection.rows))
    return max(overlapping(plan), default_workers(plan, seconds)[0])


def carry_out(plan: Plan, queue: JobQueue, say: Say, seconds: float) -> Events:
    """Takes jobs from the queue until it has none, and gives their records.

    `say` tells the user something. `seconds` is how long the jobs are expected to take, one after another.
    """
    run = plan.settings.run
    if not queue:
        return _here(plan, queue, say)
    if run.has_workers:
        return _on_workers(plan, queue, say, run.workers or 1)
    count, reason = default_workers(plan, seconds)
    count = min(count, queue.most_at_once)
    if count > 1:
        say(f"Auditing with {count} workers, since {reason}. --workers sets another number.")
        return _on_workers_or_here(plan, queue, say, count)
    say(f"Auditing in one process, since {reason}.")
    return _here(plan, queue, say)


def _here(plan: Plan, queue: JobQueue, say: Say) -> Events:
    run, auditor = plan.settings.run, plan.auditor
    if not run.has_workers:
        auditor = make_auditor(plan.settings, plan.request.objects, auditor.gate)
    if "timeout" in run.model_fields_set and run.timeout and not (can_interrupt() or auditor.gate.model.served):
        say("run.timeout has no effect outside the main thread or on Windows. Use workers.")
    yield AuditorLoaded.of(auditor)
    threads = min(overlapping(plan), queue.most_at_once)
    if threads > 1:
        starters = [partial(ThreadWorker, threading.Lock())] * threads
        yield from Pool(queue, partial(load_twin, auditor, threads), None).work(starters)
        return
    for job in iter(queue.take, None):
        yield from job.run_on(auditor)


def _on_workers_or_here(plan: Plan, queue: JobQueue, say: Say, count: int) -> Events:
    """Workers that nobody asked for must not fail an audit, as a pickle that needs the calling script would do."""
    with closing(_on_workers(plan, queue, say, count)) as events:
        try:
            first = next(events)
        except Exception as error:
            say(f"Auditing in one process after all, since the workers did not start. {describe(error)}")
            yield from _here(plan, queue, say)
            return
        del plan
        gc.collect()
        yield first
        yield from events


def _on_workers(plan: Plan, queue: JobQueue, say: Say, count: int) -> Events:
    """`count` is the number of workers on this machine. A cluster finds its own."""
    settings, setup = plan.settings, make_setup(plan.request, plan.info.model.sha256)
    inputs_left = (settings.model.max_inputs or sys.maxsize) - plan.auditor.gate.caller.inputs
    if settings.run.ray:
        from auditkit.running.cluster import cluster_workers

        starters = cluster_workers(settings, queue.most_at_once, inputs_left, say)
    else:
        from auditkit.running.local import local_workers

        starters = local_workers(settings, min(count, queue.most_at_once), plan.info.model.device, inputs_left)
    if plan.auditor.gate.model.served:
        shared = settings.model.shared_by(len(starters))
        setup = replace(setup, settings=settings.model_copy(update={"model": shared}))
    # The workers get the memory of this process's copy of the model.
    del plan
    gc.collect()
    if "torch" in sys.modules:
        sys.modules["torch"].cuda.empty_cache()
    yield from Pool(queue, partial(load, setup), settings.run.timeout).work(starters)
