"""HTML from the templates. Whatever goes in is escaped, and the page may run only its own style and script."""

import base64
import hashlib
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from auditkit import wording
from auditkit.metrics.intervals import average
from auditkit.records.folder import RunData
from auditkit.report import charts, provenance
from auditkit.report.answers import answers, judged_records, meanings
from auditkit.report.documents import documents_data
from auditkit.report.edits import edits_of
from auditkit.report.excerpts import excerpt
from auditkit.report.highlight import sides
from auditkit.report.leading import reasons_by_class
from auditkit.verdict.judgement import KIND_NAMES
from auditkit.verdict.rule import SCORES, TESTS
from auditkit.verdict.scores import ScoredRun
from auditkit.verdict.summary import Summary, describe_extension, described_run


class Inline(NamedTuple):
    """A style or a script, and the hash by which the content security policy admits it."""

    code: Markup
    digest: Markup


def _inline(*names: str) -> Inline:
    return _admitted("\n".join((files("auditkit.report") / "templates" / name).read_text("utf-8") for name in names))


def _admitted(code: str) -> Inline:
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
        extensions=["jinja2.ext.do"],
    )
    wordings = ("number", "score", "threshold", "with_interval", "mean_and_interval", "change", "percent", "listed")
    environment.filters.update({name: getattr(wording, name) for name in wordings})
    environment.filters.update(counted=wording.count, average=average)
    environment.globals.update(TESTS=TESTS, SCORES=SCORES, KIND_NAMES=KIND_NAMES, inline=_inline, charts=charts)
    environment.globals.update(provenance=provenance, excerpt=excerpt, judged_records=judged_records)
    environment.globals.update(meanings=meanings, wording=wording, describe_extension=describe_extension)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment


def render(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(context)


def report_html(run: RunData, summary: Summary, digest: str, template: str = "report.html.j2") -> str:
    """The page of an audit. With the template of a recommendation, the page that sums one up."""
    scored = ScoredRun(described_run(run, summary))
    explained = next((record for record in scored.run.records if record.faithfulness), None)
    return render(
        template,
        summary=summary,
        scored=scored,
        info=scored.info,
        unit=scored.unit,
        digest=digest,
        # A margin of the printed page can hold only what a style sheet says.
        footer=_admitted(f'@page {{ @bottom-left {{ content: "Digest {digest}"; }} }}'),
        labels=provenance.labels(run.info),
        answers=answers(scored, summary),
        edits=edits_of(scored),
        reasons=reasons_by_class(scored),
        sides=sides(explained, run.info.model, "the explained class"),
        documents=documents_data(scored),
    )
