"""How many documents are audited at once where the user has not said."""

import os
import sys
from pathlib import Path

import psutil
from joblib import cpu_count

from auditkit.auditing.plan import Plan
from auditkit.plugins import is_file_reference

_MOST_OVERLAPPING = 8
# Workers take 10 to 30 seconds longer to start than this process, which has imported some of what they need.
_WORTH_WORKERS_SECONDS = 60
# What a worker needs beyond this process's present size: for its batches and cache, and for the attack.
_WORKING_BYTES, _ATTACK_BYTES = 0.4e9, 0.5e9
# The weights of the attack's networks, which all workers map from the same files.
_SHARED_BYTES = 1.2e9


def overlapping(plan: Plan) -> int:
    """How many documents one process audits side by side, so that their waits for a server overlap."""
    settings = plan.settings
    # Documents that start together could use up such a budget before the first of them is finished.
    has_budget = settings.run.time or settings.model.max_inputs
    if not plan.auditor.gate.model.served or settings.run.has_workers or has_budget or _has_users_methods(plan):
        return 1
    return min(_MOST_OVERLAPPING, settings.model.concurrency, len(plan.selection.rows))


def worker_count(plan: Plan, seconds: float, documents: int) -> tuple[int, str]:
    """The number of processes for so many documents, if one would take so long, and what limits that number."""
    settings = plan.settings
    if settings.run.has_workers:
        return min(settings.run.workers or 1, documents), "you asked for no more"
    if plan.auditor.gate.model.served:
        return 1, "the model is behind a server"
    if min(seconds, settings.run.time or seconds) < _WORTH_WORKERS_SECONDS:
        return 1, "the audit is short"
    if sys.platform == "win32":
        return 1, "workers need Linux or macOS"
    if settings.model.max_inputs:
        return 1, "documents that start together could use up model.max_inputs before one is finished"
    # It may count its calls, hold a GPU or call a service, and it may not survive pickling.
    is_users_model = plan.request.objects.model is not None or is_file_reference(settings.model.name or "")
    if is_users_model or _has_users_methods(plan):
        return 1, "your own code runs in several processes only if you ask with --workers"
    if _uses_gpu(plan):
        return 1, "several processes share a GPU only if you ask with --workers"
    size = psutil.Process().memory_info().rss
    each = size + _WORKING_BYTES
    free = min(psutil.virtual_memory().available, memory_limit() - size)
    if settings.attack.traits.edits:
        each, free = each + _ATTACK_BYTES, free - _SHARED_BYTES
    limits = {
        "there are no more cores": cores() // (settings.run.threads or 1),
        "there are no more documents": documents,
        "the free memory holds no more": int(free // each),
    }
    reason = min(limits, key=limits.__getitem__)
    return max(limits[reason], 1), reason


def cores() -> int:
    """The cores that a container or a scheduler allows, capped by OMP_NUM_THREADS."""
    allowed = os.environ.get("OMP_NUM_THREADS", "")
    return min(cpu_count(), int(allowed)) if allowed.isdecimal() else cpu_count()


def memory_limit(root: Path = Path("/")) -> int:
    """The bytes that a container or a scheduler allows, which psutil does not know.

    That is the lowest limit of this process's control group and those above it, in either version of Linux's files.
    """
    limits, listing = [sys.maxsize], root / "proc/self/cgroup"
    for line in listing.read_text().splitlines() if listing.exists() else []:
        _, controller, name = line.split(":", 2)
        group = Path(name.lstrip("/"))
        limit = "memory.limit_in_bytes" if controller else "memory.max"
        for folder in (group, *group.parents):
            file = root / "sys/fs/cgroup" / controller / folder / limit
            if os.access(file, os.R_OK) and file.read_text().strip().isdecimal():
                limits.append(int(file.read_text()))
    return min(limits)


def _has_users_methods(plan: Plan) -> bool:
    """Whether an explainer or the attack is the user's, and so may keep state that the next document overwrites."""
    return bool(plan.auditor.users_explainers) or plan.settings.attack.traits.custom


def _uses_gpu(plan: Plan) -> bool:
    """Whether the audit may use a GPU. The attack's networks do, and so may a network inside a pickled pipeline."""
    if not plan.settings.attack.traits.edits and "torch" not in sys.modules:
        return False
    from auditkit.acceleration import choose_device

    return choose_device(plan.settings.model.device).type != "cpu"
