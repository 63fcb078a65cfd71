"""Audits whether the explanations of a text classifier are faithful and stable.

The names here, and `auditkit.attack.XAIFooler`, are the public surface. Each is imported on first use, so that
the command line starts at once.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from auditkit.errors import InputError as InputError
from auditkit.errors import Skip as Skip

if TYPE_CHECKING:
    from auditkit.api import Run as Run
    from auditkit.api import audit as audit
    from auditkit.api import open_run as open_run
    from auditkit.api import recommend as recommend
    from auditkit.attack.candidates import edits as edits
    from auditkit.auditing.serving import TextExplanation as TextExplanation
    from auditkit.auditing.serving import explain as explain
    from auditkit.document import Document as Document
    from auditkit.document import Unit as Unit
    from auditkit.explainers.base import Explainer as Explainer
    from auditkit.explainers.base import Explanation as Explanation
    from auditkit.explainers.check import check_explainer as check_explainer
    from auditkit.explainers.evodropx.search import SearchResult as SearchResult
    from auditkit.explainers.evodropx.search import best_order as best_order
    from auditkit.explainers.task import Task as Task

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
__all__ = sorted(["InputError", "Skip", *_HOMES])


def __getattr__(name: str) -> Any:
    if name == "attack":
        return import_module("auditkit.attack")
    if name not in _HOMES:
        raise AttributeError(f"module 'auditkit' has no attribute {name!r}")
    return getattr(import_module(f"auditkit.{_HOMES[name]}"), name)
