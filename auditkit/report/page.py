"""HTML from the templates. Whatever goes in is escaped, and the page may run only its own style and script."""

import base64
import hashlib
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from auditkit import wording
from auditkit.records.folder import RunData
from auditkit.report import charts
from auditkit.report.documents import documents_data
from auditkit.report.highlight import sides
from auditkit.verdict.axes import AXES
from auditkit.verdict.edits import KIND_NAMES
from auditkit.verdict.scores import ScoredRun, flatten, setting
from auditkit.verdict.summary import Summary


class Inline(NamedTuple):
    """A style or a script, and the hash by which the content security policy admits it."""

    code: Markup
    digest: Markup


def _inline(*names: str) -> Inline:
    code = "\n".join((files("auditkit.report") / "templates" / name).read_text("utf-8") for name in names)
    digest = base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()
    return Inline(Markup(code), Markup(f"'sha256-{digest}'"))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("auditkit.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    wordings = ("number", "percent", "on_axis", "threshold", "interval", "with_interval", "change")
    environment.filters.update({name: getattr(wording, name) for name in wordings}, counted=wording.count)
    environment.globals.update(AXES=AXES, KIND_NAMES=KIND_NAMES, inline=_inline, charts=charts)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment


def render(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(context)


def report_html(run: RunData, summary: Summary) -> str:
    scored = ScoredRun(run)
    return render(
        "report.html.j2",
        summary=summary,
        info=run.info,
        settings=flatten(run.info.settings),
        group_column=setting(run.info, "data", "group_column"),
        success_rbo=setting(run.info, "attack", "success_rbo"),
        attacks={name: [r.attack for r in scored.audited(name) if r.attack] for name in scored.records},
        sides=sides(next((r for r in run.records if r.status == "ok"), None), run.info.model, "the explained class"),
        documents=documents_data(scored),
    )
