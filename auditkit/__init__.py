"""Audits whether the explanations of a text classifier are faithful and stable.

The names here, and `auditkit.attack.XAIFooler`, are the public surface. Each is imported on first use, so that
the command line starts at once.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from auditkit.errors import InputError, Skip

if TYPE_CHECKING:
    from auditkit.api import Run, audit, open_run, recommend
    from auditkit.attack.candidates import edits
    from auditkit.auditing.serving import TextExplanation, explain
    from auditkit.document import Document, Unit
    from auditkit.explainers.base import Explainer, Explanation
    from auditkit.explainers.check import check_explainer
    from auditkit.explainers.evodropx.search import SearchResult, best_order
    from auditkit.explainers.task import Task

__all__ = [
    "Document",
    "Explainer",
    "Explanation",
    "InputError",
    "Run",
    "SearchResult",
    "Skip",
    "Task",
    "TextExplanation",
    "Unit",
    "audit",
    "best_order",
    "check_explainer",
    "edits",
    "explain",
    "open_run",
    "recommend",
]

# Idle threads otherwise spin, which makes an audit many times slower beside another job. The libraries read these
# when they are imported.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")

_HOMES = {
    **dict.fromkeys(("Run", "audit", "open_run", "recommend"), "api"),
    **dict.fromkeys(("TextExplanation", "explain"), "auditing.serving"),
    **dict.fromkeys(("Document", "Unit"), "document"),
    **dict.fromkeys(("Explainer", "Explanation"), "explainers.base"),
    **dict.fromkeys(("SearchResult", "best_order"), "explainers.evodropx.search"),
    "edits": "attack.candidates",
    "Task": "explainers.task",
    "check_explainer": "explainers.check",
}


def __getattr__(name: str) -> Any:
    if name == "attack":
        return import_module("auditkit.attack")
    if name not in _HOMES:
        raise AttributeError(f"module 'auditkit' has no attribute {name!r}")
    return getattr(import_module(f"auditkit.{_HOMES[name]}"), name)
