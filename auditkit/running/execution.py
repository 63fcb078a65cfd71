"""Where a queue's jobs are carried out: in this process, on workers or on a Ray cluster."""

import sys
from collections.abc import Callable, Generator
from contextlib import AbstractContextManager, nullcontext

from auditkit import wording
from auditkit.auditing.plan import Plan, make_plan
from auditkit.auditing.request import Request
from auditkit.errors import InputError
from auditkit.records.schema import Record
from auditkit.running.faults import can_interrupt, interrupting
from auditkit.running.jobs import JobQueue
from auditkit.running.local import local_workers, release_memory
from auditkit.running.overlap import overlapped
from auditkit.running.pool import WorkerPool
from auditkit.running.worker import AuditorLoaded
from auditkit.running.worker_setup import make_setup
from auditkit.settings.run import RunSettings

# An `AuditorLoaded` comes before any record.
Events = Generator[AuditorLoaded | Record, None, None]
Say = Callable[[str], None]


def machines(run: RunSettings) -> AbstractContextManager[None]:
    """Holds the connection to the Ray cluster, if the run has one."""
    if run.workers and not run.ray and sys.platform == "win32":
        raise InputError("--workers needs Linux or macOS. On Windows, use WSL or do without workers.")
    if not run.ray:
        return nullcontext()
    from auditkit.running.cluster import connected

    return connected(run.ray)


def plan_for(request: Request) -> Plan:
    """Loads what this process needs for the request, which is less if workers will do the auditing."""
    run = request.settings.run
    return make_plan(request, interrupting(run.timeout), for_workers=run.has_workers)


def carry_out(plan: Plan, queue: JobQueue, say: Say) -> Events:
    """Takes jobs from the queue until it has none, and gives their records. `say` tells the user something."""
    return _on_workers(plan, queue, say) if plan.settings.run.has_workers and queue else _here(plan, queue, say)


def _here(plan: Plan, queue: JobQueue, say: Say) -> Events:
    run, auditor = plan.settings.run, plan.auditor
    if "timeout" in run.model_fields_set and run.timeout and not (can_interrupt() or auditor.gate.model.served):
        say("run.timeout has no effect outside the main thread or on Windows. Use workers.")
    yield AuditorLoaded.of(auditor)
    if plan.documents_at_once > 1:
        yield from overlapped(auditor, queue, plan.documents_at_once)
    while job := queue.take():
        yield from job.run_on(auditor)


def _on_workers(plan: Plan, queue: JobQueue, say: Say) -> Events:
    settings, setup = plan.settings, make_setup(plan.request, plan.info.model.sha256)
    if settings.run.ray:
        from auditkit.running.cluster import cluster_workers

        starters = cluster_workers(settings, queue.most_at_once)
        say(f"Waiting for the cluster to start {wording.count(len(starters), 'worker')}.")
    else:
        starters = local_workers(settings, min(settings.run.workers or 1, queue.most_at_once), plan.info.model.device)
    pool = WorkerPool(starters, setup, queue, plan.auditor.gate.caller)
    del plan
    release_memory()
    yield from pool.work()
