"""The explainers and budgets among which `auditkit recommend` chooses."""

import shlex
from dataclasses import replace

from auditkit.auditing.request import Objects, Request
from auditkit.data import Selection
from auditkit.errors import InputError
from auditkit.explainers.registry import COLUMN_PREFIX, check_support, make_explainer
from auditkit.models.gate import Gate
from auditkit.settings.budgets import LADDERS
from auditkit.settings.resolve import Choices, as_arguments, flatten, merge, resolve

# Not attnlrp, which is patented, nor those that lack a sign or repeat another.
DEFAULT_ENTRANTS = ("gradient-x-input", "ig-x-input", "occlusion", "shap", "lime", "evodropx", "evodropx-robust")
_DOCUMENTS = 120


def with_entrants(choices: Choices, objects: Objects) -> Choices:
    """The user's choices as those of an audit that stops early, with an explainer's name for each of its budgets."""
    choices = merge(
        {"explainers": DEFAULT_ENTRANTS, "select.limit": _DOCUMENTS, "verdict.until_settled": True}, choices
    )
    settings = resolve(choices)
    if not settings.verdict.until_settled:
        raise InputError("recommend always stops each test once it is settled, so leave verdict.until_settled alone.")
    if objects.attack is None and not settings.attack.traits.supports_pass:
        raise InputError(f"Nothing can be recommended under --attack {settings.attack.method}, which gives no pass.")
    entrants = []
    for name in settings.explainers:
        if name.startswith(COLUMN_PREFIX):
            raise InputError(f"{name} is a column of a data set, so it cannot be attacked or recommended.")
        ladder = None if name in objects.explainers else LADDERS.get(name)
        has_no_budget = name == "evodropx" and settings.evodropx.search == "paper"
        if ladder is None or has_no_budget or ladder.key in flatten(choices):
            entrants.append(name)
        else:
            entrants += [f"{name}@{amount}" for amount in ladder.amounts]
    return merge(choices, {"explainers": entrants})


def as_recommendation(request: Request, choices: Choices) -> Request:
    """The request that `with_entrants` led to, marked as a recommendation's. `choices` are the user's own."""
    given = flatten(choices)
    lasting = {key: value for key, value in given.items() if not key.startswith(("run.", "verdict.until_"))}
    command = request.command and shlex.join(["auditkit", "recommend", *as_arguments(lasting)])
    return replace(request, command=command, recommends=True, has_default_entrants="explainers" not in given)


def check_enough(selection: Selection, needed: int) -> None:
    distinct = len({row.fields for row in selection.rows})
    if distinct < needed:
        raise InputError(
            f"A recommendation needs {needed} distinct documents (verdict.min_documents), and this selection has "
            f"{distinct}. Give more data, or a larger --limit."
        )


def those_that_apply(request: Request, gate: Gate) -> Request:
    """The request without the default entrants that cannot work on this model."""
    names = []
    for name in request.settings.explainers:
        try:
            check_support(name, make_explainer(name, request.settings), gate)
        except InputError:
            continue
        names.append(name)
    return replace(request, settings=request.settings.model_copy(update={"explainers": tuple(names)}))
