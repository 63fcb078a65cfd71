"""The search `attack.screening=refit` against Algorithm 1, with the same candidates and constraints."""

from collections.abc import Mapping
from statistics import fmean
from typing import Any

from auditkit.attack.perturb.editor import Editor
from auditkit.attack.recipe import Recipe, load_editor
from auditkit.attack.state import AttackState, Explained
from auditkit.attack.verify import verify
from auditkit.document import Document
from auditkit.explainers.registry import make_explainer
from auditkit.explainers.task import Task
from auditkit.models.gate import Gate
from auditkit.seeds import derive_seed
from auditkit.settings.audit import Settings
from auditkit.settings.former import FORMER_DEFAULTS
from auditkit.settings.resolve import merge, resolve
from benchmarks.inputs import Figures, Inputs, paired
from benchmarks.stock import StockGate

Trial = dict[str, float]

# What the search is given when it may spend as much as the baseline.
GENEROUS = {"attack.search_seeds": 4}


def on_lime(inputs: Inputs) -> Figures:
    gate, budget = inputs.gate(), {"lime.samples": 200 if inputs.confirm else 1000}
    editor = load_editor(settings_for(inputs, {}), gate)
    arms = [Arm("lime", settings_for(inputs, budget | more), editor, gate) for more in ({}, GENEROUS)]
    arms.append(Arm("lime", settings_for(inputs, budget | {"attack.method": "greedy"}), editor, gate, StockGate(gate)))
    ours, generous, baseline = _in_turns(inputs, arms, inputs.documents(gate, "imdb", 30, (20, 50)))
    return {"default": compare(ours, baseline), "given the baseline's passes": compare(generous, baseline)}


def on_evodropx(inputs: Inputs) -> Figures:
    gate, budget = inputs.gate(), {"evodropx.passes": 100 if inputs.confirm else 1000}
    editor, methods = load_editor(settings_for(inputs, {}), gate), ("xaifooler", "greedy")
    arms = [Arm("evodropx", settings_for(inputs, budget | {"attack.method": each}), editor, gate) for each in methods]
    return compare(*_in_turns(inputs, arms, inputs.documents(gate, "sst2", 20, (28, 36))))


def settings_for(inputs: Inputs, more: Mapping[str, Any]) -> Settings:
    """The paper's candidates and language rules. Perplexity is no constraint there."""
    neighbours = str(inputs.data_dir / "counterfitted_neighbors.json")
    language = {"attack.synonyms": neighbours, "attack.rules": "paper", "attack.language_model": "none"}
    preset = {"preset": "standard", "attack.fresh_seeds": 2 if inputs.confirm else 3}
    return resolve(merge(preset, FORMER_DEFAULTS, language, more))


class Arm:
    """One attack. `searching` is the gate of its search alone; the fresh-seed check always runs on `gate`."""

    def __init__(
        self, name: str, settings: Settings, editor: Editor, gate: Gate, searching: Gate | None = None
    ) -> None:
        self.name, self.settings, self.gate, self.searching = name, settings, gate, searching or gate
        self.explainer = make_explainer(name, settings)
        self.recipe = Recipe(self.searching, self.explainer, name, settings, editor)

    def attack(self, document: Document) -> Trial:
        self.gate.forget()
        self.searching.forget()
        state = self._state(document, self.searching)
        with self.searching.spending_on("attack"):
            perturbed = self.recipe.search(state)
        spent = self.searching.take_spending()
        checked = state if self.searching is self.gate else self._state(document, self.gate)
        with self.gate.spending_on("verify"):
            record = verify(checked, perturbed, None)
        return {
            **{"fresh RBO": record.fresh_rbo, "floor RBO": record.floor_rbo, "search's RBO": record.rbo},
            "swaps": len(record.swaps),
            **{"tried": len(state.tried), "passes": spent.passes["attack"], "tokens": spent.tokens["attack"]},
            **{"seconds": spent.seconds["attack"], "seconds in the language filters": spent.seconds["language"]},
            "seconds in the fresh-seed check": self.gate.take_spending().seconds["verify"],
        }

    def _state(self, document: Document, gate: Gate) -> AttackState:
        seed = derive_seed(0, document.text, self.name, "explain")
        return AttackState(Explained.by(self.explainer, Task.pose(document, gate).seeded(seed)), self.settings.attack)


def _in_turns(inputs: Inputs, arms: list[Arm], documents: list[Document]) -> list[list[Trial]]:
    """Document by document, so that a change in the machine's speed meets every arm. They share the filters' cache."""
    trials = inputs.each(f"attack-{arms[0].name}", documents, lambda document: [arm.attack(document) for arm in arms])
    return [list(column) for column in zip(*trials, strict=True)]


def compare(ours: list[Trial], baseline: list[Trial]) -> Figures:
    means = [{key: fmean(trial[key] for trial in side) for key in side[0]} for side in (ours, baseline)]
    fresh = [[trial["fresh RBO"] for trial in side] for side in (ours, baseline)]
    return {
        "documents": len(ours),
        "fresh RBO, ours less the baseline's": paired(*fresh),
        **{f"times fewer {key}": means[1][key] / means[0][key] for key in ("passes", "tokens", "seconds")},
        "ours": means[0],
        "baseline": means[1],
    }
