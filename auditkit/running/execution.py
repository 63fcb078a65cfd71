"""Chooses where a queue's jobs are carried out: in this process, in its threads, in workers or on a Ray cluster."""

import gc
import sys
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial

from auditkit.auditing.plan import Plan, make_plan
from auditkit.auditing.request import Request
from auditkit.errors import InputError
from auditkit.explainers.registry import BUILT_IN, COLUMN_PREFIX
from auditkit.running.faults import can_interrupt, interrupting
from auditkit.running.jobs import JobQueue
from auditkit.running.local import local_workers
from auditkit.running.overlap import ThreadWorker, load_twin
from auditkit.running.pool import Events as Events
from auditkit.running.pool import Pool
from auditkit.running.worker import AuditorLoaded as AuditorLoaded
from auditkit.running.worker import load
from auditkit.running.worker_setup import make_setup
from auditkit.settings.budgets import split_budget
from auditkit.settings.run import RunSettings

Say = Callable[[str], None]

_MOST_OVERLAPPING = 8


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


def overlapping(plan: Plan) -> int:
    """How many documents one process audits side by side, so that their waits for a server overlap."""
    settings = plan.settings
    # Documents that start together could use up such a budget before the first of them is finished.
    has_budget = settings.run.time or settings.model.max_inputs
    if not plan.auditor.gate.model.served or settings.run.has_workers or has_budget or _runs_users_code(plan):
        return 1
    return min(_MOST_OVERLAPPING, settings.model.concurrency, len(plan.selection.rows))


def _runs_users_code(plan: Plan) -> bool:
    """A user's explainer or attack may keep the state of one document where the next would overwrite it."""
    objects = plan.request.objects
    if objects.explainers or objects.attack or plan.settings.attack.traits.custom:
        return True
    computed = [name for name in plan.settings.explainers if not name.startswith(COLUMN_PREFIX)]
    return any(split_budget(name)[0] not in BUILT_IN for name in computed)


def carry_out(plan: Plan, queue: JobQueue, say: Say) -> Events:
    """Takes jobs from the queue until it has none, and gives their records. `say` tells the user something."""
    return _on_workers(plan, queue, say) if plan.settings.run.has_workers and queue else _here(plan, queue, say)


def _here(plan: Plan, queue: JobQueue, say: Say) -> Events:
    run, auditor = plan.settings.run, plan.auditor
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


def _on_workers(plan: Plan, queue: JobQueue, say: Say) -> Events:
    settings, setup = plan.settings, make_setup(plan.request, plan.info.model.sha256)
    inputs_left = (settings.model.max_inputs or sys.maxsize) - plan.auditor.gate.caller.inputs
    if settings.run.ray:
        from auditkit.running.cluster import cluster_workers

        starters = cluster_workers(settings, queue.most_at_once, inputs_left, say)
    else:
        count = min(settings.run.workers or 1, queue.most_at_once)
        starters = local_workers(settings, count, plan.info.model.device, inputs_left)
    if plan.auditor.gate.model.served:
        shared = settings.model.shared_by(len(starters))
        setup = replace(setup, settings=settings.model_copy(update={"model": shared}))
    # The workers get the memory of this process's copy of the model.
    del plan
    gc.collect()
    if "torch" in sys.modules:
        sys.modules["torch"].cuda.empty_cache()
    yield from Pool(queue, partial(load, setup), settings.run.timeout).work(starters)
