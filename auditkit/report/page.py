"""HTML from the templates. Whatever goes in is escaped, and the page may run only its own style and script."""

import base64
import hashlib
import re
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from auditkit import wording
from auditkit.records.folder import RunData
from auditkit.report import charts
from auditkit.report.documents import documents_data
from auditkit.report.effort import KIND_MEANINGS, effort, first_edits
from auditkit.report.excerpts import all_worst_cases
from auditkit.report.highlight import sides
from auditkit.report.identity import hashes, labels
from auditkit.report.leading import reasons_by_class
from auditkit.settings.resolve import flatten
from auditkit.verdict.judgement import KIND_NAMES
from auditkit.verdict.rule import SCORES, TESTS
from auditkit.verdict.scores import ScoredRun, setting
from auditkit.verdict.summary import Summary, describe_extension


class Inline(NamedTuple):
    """A style or a script, and the hash by which the content security policy admits it."""

    code: Markup
    digest: Markup


def _inline(*names: str) -> Inline:
    return _admitted("\n".join((files("auditkit.report") / "templates" / name).read_text("utf-8") for name in names))


def _admitted(code: str) -> Inline:
    digest = base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()
    return Inline(Markup(code), Markup(f"'sha256-{digest}'"))


def _labelled(rows: Markup) -> Markup:
    """Each cell gets its column's heading, which a narrow screen shows in place of the table's head.

    Users' text is escaped by now, so every angle bracket here is the template's own.
    """
    head, end, body = str(rows).rpartition("</thead>")
    names = [Markup(each.replace("<small>", "· ")).striptags() for each in re.findall("<th .*?</th>", head, re.DOTALL)]

    def label(row: re.Match[str]) -> str:
        columns = iter(names)

        def cell(tag: re.Match[str]) -> str:
            name = next(columns, "")
            return str(Markup('<td data-label="{}"').format(name)) if tag[0] == "<td" else tag[0]

        return re.sub(r"<t[dh]\b", cell, row[0])

    return Markup(head + end + re.sub("<tr.*?</tr>", label, body, flags=re.DOTALL))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("auditkit.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    wordings = (
        "number",
        "percent",
        "score",
        "threshold",
        "with_interval",
        "change",
        "listed",
        "setting_value",
    )
    environment.filters.update({name: getattr(wording, name) for name in wordings}, counted=wording.count)
    environment.filters.update(labelled=_labelled, mean_and_interval=wording.mean_and_interval)
    environment.globals.update(TESTS=TESTS, SCORES=SCORES, KIND_NAMES=KIND_NAMES, inline=_inline, charts=charts)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment


def render(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(context)


def report_html(run: RunData, summary: Summary, digest: str) -> str:
    scored = ScoredRun(run)
    return render(
        "report.html.j2",
        summary=summary,
        info=run.info,
        digest=digest,
        # A margin of the printed page can hold only what a style sheet says.
        footer=_admitted(f'@page {{ @bottom-left {{ content: "Digest {digest}"; }} }}'),
        labels=labels(run.info),
        hashes=hashes(run, digest),
        extensions=[(each.at, describe_extension(each)) for each in run.info.extensions],
        unit=scored.unit,
        efforts={name: effort(scored, name, own) for name, own in summary.explainers.items()},
        kind_meanings=KIND_MEANINGS,
        first_edits=first_edits(scored),
        reasons=reasons_by_class(scored),
        worst=all_worst_cases(scored),
        settings=flatten(run.info.settings),
        group_column=setting(run.info, "data", "group_column"),
        success_rbo=setting(run.info, "attack", "success_rbo"),
        attacks={name: [r.attack for r in scored.audited(name) if r.attack] for name in scored.records},
        sides=sides(next((r for r in run.records if r.status == "ok"), None), run.info.model, "the explained class"),
        documents=documents_data(scored),
    )
