"""HTML from the templates. Whatever goes in is escaped, and the page may run only its own style and script."""

import base64
import hashlib
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from auditkit import wording
from auditkit.metrics.intervals import average
from auditkit.report import charts, provenance
from auditkit.report.answers import answers, judged_records, meanings
from auditkit.report.documents import documents_data
from auditkit.report.edits import edits_of
from auditkit.report.excerpts import Excerpt
from auditkit.report.leading import reasons_by_class
from auditkit.report.rankings import sides
from auditkit.verdict.judgement import KIND_NAMES
from auditkit.verdict.rule import ADJECTIVES, SCORES
from auditkit.verdict.summary import Summary, describe_extension


def _hashed(code: str) -> dict[str, Markup]:
    """A style or a script, and the hash by which the content security policy admits it."""
    digest = base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()
    return {"code": Markup(code), "digest": Markup(f"'sha256-{digest}'")}


def _inline(*names: str) -> dict[str, Markup]:
    return _hashed("\n".join((files("auditkit.report") / "templates" / name).read_text("utf-8") for name in names))


_TEMPLATES = Environment(
    loader=PackageLoader("auditkit.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    extensions=["jinja2.ext.do"],
)
_WORDINGS = ("number", "score", "threshold", "with_interval", "mean_and_interval", "percent", "listed")
_TEMPLATES.filters.update({name: getattr(wording, name) for name in _WORDINGS}, counted=wording.count, average=average)
_TEMPLATES.globals.update(SCORES=SCORES, ADJECTIVES=ADJECTIVES, KIND_NAMES=KIND_NAMES, wording=wording, charts=charts)
_TEMPLATES.globals.update(inline=_inline, excerpt=Excerpt, judged_records=judged_records, meanings=meanings)
_TEMPLATES.globals.update(provenance=provenance, describe_extension=describe_extension)
_TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":")}


def render(template: str, **context: Any) -> str:
    return _TEMPLATES.get_template(template).render(context)


def report_html(summary: Summary, digest: str, template: str = "report.html.j2") -> str:
    """The page of an audit. With the template of a recommendation, the page that sums one up."""
    scored = summary.scored
    explained = next((record for record in scored.run.records if record.faithfulness), None)
    return render(
        template,
        summary=summary,
        scored=scored,
        info=scored.info,
        unit=scored.unit,
        digest=digest,
        # A margin of the printed page can hold only what a style sheet says.
        footer=_hashed(f'@page {{ @bottom-left {{ content: "Digest {digest}"; }} }}'),
        labels=provenance.labels(scored),
        answers=answers(summary),
        edits=edits_of(scored),
        reasons=reasons_by_class(scored),
        sides=sides(explained, summary.model, "the explained class"),
        documents=documents_data(scored),
    )
