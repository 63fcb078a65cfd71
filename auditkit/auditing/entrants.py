"""What `auditkit recommend` races, and how it divides the documents."""

import shlex
from collections.abc import Iterator
from dataclasses import replace

from auditkit import wording
from auditkit.auditing.request import Objects, Request
from auditkit.data import Selection
from auditkit.errors import InputError
from auditkit.explainers.registry import COLUMN_PREFIX, check_support, make_explainer
from auditkit.models.gate import Gate
from auditkit.records.schema import RaceInfo
from auditkit.settings.budgets import LADDERS
from auditkit.settings.recommend import FEWEST_RACED
from auditkit.settings.resolve import Choices, as_arguments, flatten, merge, resolve
from auditkit.settings.verdict import LATEST_RULES
from auditkit.verdict.race import fewest_fixed

# Not attnlrp, which is patented, nor those that lack a sign or repeat another.
DEFAULT_FIELD = ("gradient-x-input", "ig-x-input", "occlusion", "shap", "lime", "evodropx", "evodropx-robust")
_DOCUMENTS = 120


def race_choices(choices: Choices, objects: Objects) -> Choices:
    """The user's choices, with an explainer's name for each of its budgets."""
    if not resolve(merge({"verdict.until_settled": True}, choices)).verdict.until_settled:
        raise InputError("A race always stops each test once it is settled, so leave verdict.until_settled alone.")
    choices = merge({"explainers": DEFAULT_FIELD, "select.limit": _DOCUMENTS, "verdict.until_settled": True}, choices)
    settings = resolve(choices)
    if objects.attack is None and not settings.attack.traits.supports_pass:
        raise InputError(f"Nothing can be recommended under --attack {settings.attack.method}, which gives no pass.")
    if settings.verdict.rules < LATEST_RULES:
        raise InputError(f"A recommendation needs verdict.rules={LATEST_RULES}.")
    if columns := [name for name in settings.explainers if name.startswith(COLUMN_PREFIX)]:
        raise InputError(f"{columns[0]} is a column of a data set, so it cannot be attacked or recommended.")

    def budgets(name: str) -> Iterator[str]:
        ladder = None if name in objects.explainers else LADDERS.get(name)
        unbounded = name == "evodropx" and settings.evodropx.search == "paper"
        if ladder is None or unbounded or ladder.key in flatten(choices):
            yield name
        else:
            yield from (f"{name}@{amount}" for amount in ladder.amounts)

    return merge(choices, {"explainers": [each for name in settings.explainers for each in budgets(name)]})


def race_command(choices: Choices) -> str:
    lasting = {key: each for key, each in flatten(choices).items() if not key.startswith(("run.", "verdict.until_"))}
    return shlex.join(["auditkit", "recommend", *as_arguments(lasting)])


def those_that_apply(request: Request, gate: Gate) -> Request:
    """For the default field. An explainer that the user named and the model cannot serve is refused as in an audit."""

    def applies(name: str) -> bool:
        try:
            check_support(name, make_explainer(name, request.settings), gate)
        except InputError:
            return False
        return True

    names = tuple(filter(applies, request.settings.explainers))
    return replace(request, settings=request.settings.model_copy(update={"explainers": names}))


def divide(request: Request, selection: Selection, earlier: RaceInfo | None) -> RaceInfo:
    """A repeat of a text is no unused document. A run that grows keeps its race, and gains documents to confirm on."""
    settings = request.settings
    rows = list({row.fields: row.index for row in reversed(selection.rows)}.values())
    rows.sort(key={row.index: draw for draw, row in enumerate(selection.rows)}.__getitem__)
    size = max(
        FEWEST_RACED, min(settings.recommend.race_documents, len(rows) // 3, len(rows) - fewest_fixed(settings.verdict))
    )
    size = len(earlier.race_rows) if earlier else size
    if len(rows) - size < settings.verdict.min_documents:
        raise InputError(
            f"A recommendation needs {size + settings.verdict.min_documents} distinct documents: {size} for the "
            f"race, and {settings.verdict.min_documents} others to confirm its winner (verdict.min_documents). "
            f"This selection has {wording.count(len(rows), 'document')}. Give more data, or a larger --limit."
        )
    objects = [at for at, name in enumerate(settings.explainers) if name in request.objects.explainers]
    return RaceInfo(race_rows=rows[:size], confirmation_rows=rows[size:], pairs=request.pairs, objects=objects)
