"""Explainers by name. Nothing heavy is imported until one is made."""

from functools import partial
from importlib.metadata import entry_points
from inspect import signature
from pkgutil import resolve_name
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from auditkit.errors import InputError, refusing, unknown
from auditkit.plugins import is_file_reference, load_reference, referenced_file
from auditkit.settings.audit import Settings
from auditkit.settings.budgets import section_of, split_budget
from auditkit.settings.resolve import resolve

if TYPE_CHECKING:
    from auditkit.explainers.base import Explainer
    from auditkit.models.gate import Gate

ENTRY_POINT_GROUP = "auditkit.explainers"
COLUMN_PREFIX = "column:"
SELF = "self"
# For each name: its function or class within this package, and its description. One with a budget takes `settings`.
BUILT_IN = {
    "lime": ("lime:lime", "The lime package's text explainer"),
    "evodropx": ("evodropx.explainer:evodropx", "Evolves the order of words with the highest SRG"),
    "evodropx-robust": ("evodropx.robust:robust", "Built to be faithful under every corruption, and stable"),
    "eli5": ("eli5:eli5", "eli5's TextExplainer, the LIME that XAIFooler attacked"),
    "eli5-stock": ("eli5_stock:StockEli5", "The eli5 package's TextExplainer, with its defaults"),
    "shap": ("shap:shap", "The shap package's Partition explainer"),
    "gradient": ("gradients:Gradient", "The length of the logit's gradient at each word embedding"),
    "gradient-x-input": ("gradients:GradientXInput", "The logit's gradient times the word embedding"),
    "ig": ("gradients:PathGradient", "The length of the mean gradient on the path from zero embeddings"),
    "ig-x-input": ("gradients:IntegratedGradients", "Standard Integrated Gradients from zero embeddings"),
    "attnlrp": ("attnlrp:AttnLRP", "Attention-aware LRP. Patented: for personal and scientific use"),
    "occlusion": ("baselines:occlusion", "Leave-one-out"),
    "random": ("baselines:at_random", "Random weights, as a control"),
    SELF: ("quotes:OwnQuotes", "The phrases that a served language model quotes as its own reasons"),
}


def installed() -> dict[str, str]:
    """Return the explainers that other packages register, and where each points."""
    return {point.name: point.value for point in entry_points(group=ENTRY_POINT_GROUP) if point.name not in BUILT_IN}


def check_name(name: str) -> None:
    name, budget = split_budget(name)
    resolve(budget)
    if is_file_reference(name):
        referenced_file(name)
    elif name not in BUILT_IN and not name.startswith(COLUMN_PREFIX) and name not in installed():
        raise unknown("explainer", name, [*BUILT_IN, *installed()])


def make_explainer(name: str, settings: Settings) -> "Explainer":
    check_name(name)
    name, budget = split_budget(name)
    if name in BUILT_IN:
        target, _ = BUILT_IN[name]
        maker, section = resolve_name(f"auditkit.explainers.{target}"), section_of(name)
        own = {"settings": getattr(settings.changed(budget), section)} if section else {}
        return maker(**own) if isinstance(maker, type) else as_explainer(partial(maker, **own), name)
    if name.startswith(COLUMN_PREFIX):
        raise InputError(f"{name} is a column of a data set, so it cannot explain another text.")
    return as_explainer(load_plugin(name), name)


def load_plugin(name: str) -> Any:
    """Return a user's explainer from its file or package: an object, a class or a function."""
    if is_file_reference(name):
        return load_reference(name)
    with refusing(f"The explainer {name!r} is installed but cannot be loaded"):
        return entry_points(group=ENTRY_POINT_GROUP)[name].load()


def as_explainer(given: Any, name: str) -> "Explainer":
    """Make an explainer of an object with `explain(task)`, its class, or a function."""
    if isinstance(given, type):
        with refusing(f"The explainer {name} cannot be made without arguments"):
            given = given()
    if _takes_one_argument(getattr(given, "explain", None)):
        return given
    if _takes_one_argument(given):
        return SimpleNamespace(explain=given, function=given)
    raise InputError(f"{name} is no explainer: it needs a method explain(task), or must be a function of the task.")


def _takes_one_argument(function: Any) -> bool:
    try:
        signature(function).bind(None)
    except TypeError:
        return False
    except ValueError:
        # A compiled function may not show its signature.
        pass
    return True


def name_of(given: Any) -> str:
    if isinstance(given, str):
        return given
    return str(getattr(given, "name", getattr(given, "__name__", type(given).__name__)))


def explainer_for(gate: "Gate", given: Any, name: str, settings: Settings) -> "Explainer":
    """Make the explainer that is given by name or as an object. Its `check_model(gate)` may refuse the model."""
    explainer = make_explainer(given, settings) if isinstance(given, str) else as_explainer(given, name)
    try:
        getattr(explainer, "check_model", lambda _: None)(gate)
    except InputError as error:
        raise InputError(f"The explainer {name} cannot run on this model. {error}") from error
    return explainer
