"""The explainer's contract, as one call for its author. Whether the explanations are any good is the audit's job."""

import json
import os
import pickle
import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import cloudpickle
import numpy as np
import torch

from auditkit.document import Document, Text
from auditkit.errors import InputError, Skip, describe
from auditkit.explainers.answers import explain
from auditkit.explainers.base import Explainer, Explanation
from auditkit.explainers.registry import as_explainer, check_support, make_explainer, name_of
from auditkit.explainers.task import Task
from auditkit.explainers.toy import toy_bert
from auditkit.models.gate import Gate
from auditkit.models.loading import load_model
from auditkit.settings.model import ModelSettings
from auditkit.settings.resolve import gather, resolve

_TEXTS = (
    "A warm, funny film with a clever plot.",
    "The acting was dull and the ending dragged",
    "Lovely music cannot save this unbelievably slow story",
)
_AWKWARD = {
    "one word": "Awful",
    "punctuation alone": "!!! ... ?",
    "stop words alone": "It is what it is",
    "repeated words": "Good, good, good film, good plot",
    "accents and emoji": "It wasn't naïve 😡 just déjà vu",
    "Hindi": "यह फिल्म अच्छी है",
    "Chinese": "这部电影很好看",
    "special tokens and odd spacing": " dull [SEP] plot\n\n<s>  slow\t[MASK] ",
}
_SENTENCES = "The film is good. The story is dull! I liked it."
_PAIR = ("It rained all day", "The cast got wet")
_SEED = 7


def check_explainer(
    explainer: Any, model: Any = None, texts: Sequence[Text] | None = None, settings: Mapping[str, Any] | None = None
) -> None:
    """Raise an AssertionError that names every promise of the protocol that the explainer breaks.

    `explainer` and `model` are whatever an audit takes, as an object or by name. The default model is a tiny random
    BERT. `texts` are ordinary texts for the model, or pairs; awkward ones are added. `settings` is what `--set`
    takes, for a model that needs some.
    """
    name = name_of(explainer)
    chosen = resolve(gather(None, {}, settings or {}))
    made = make_explainer(name, chosen) if isinstance(explainer, str) else as_explainer(explainer, name)
    documents = _documents(_TEXTS if texts is None else texts)
    gate = _gate(_toy(3) if model is None else model, chosen.model, pairs=documents[0].boundary is not None)
    check_support(name, made, gate)
    trial = _Trial(made, [_pose(document, gate) for document in documents], toy=model is None)
    broken: list[str] = []
    for check in _CHECKS:
        try:
            broken.extend(check(trial))
        except _Broken as failure:
            broken.append(str(failure))
    if broken:
        lines = "".join(f"\n- {line}" for line in dict.fromkeys(broken))
        raise AssertionError(f"The explainer {name} breaks the contract:{lines}")


class _Broken(Exception):
    """A failure that ends one check."""


@dataclass(frozen=True)
class _Trial:
    explainer: Explainer
    tasks: list[Task]
    toy: bool

    @property
    def gate(self) -> Gate:
        return self.tasks[0].gate

    def ask(self, task: Task, case: str = "an ordinary text") -> Explanation | None:
        """None stands for a skip."""
        try:
            return explain(self.explainer, task)
        except Skip as skip:
            if not str(skip).strip():
                raise _Broken("A Skip must give its reason.") from skip
            return None
        except Exception as error:
            raise _Broken(
                f"It must give one finite weight per unit, or raise Skip, for {case}: {describe(error)}"
            ) from error

    def ask_all(self) -> list[Explanation | None]:
        return [self.ask(task) for task in self.tasks]


def _pickles_and_repeats_itself(trial: _Trial) -> Iterator[str]:
    """This runs first, while the explainer has no history. Its copy meets the texts in the opposite order."""
    try:
        twin = replace(trial, explainer=pickle.loads(cloudpickle.dumps(trial.explainer)))
    except Exception as error:
        yield f"It must be possible to pickle it, to send it to a worker: {describe(error)}"
        twin = trial
    forwards = [(trial.ask(task), trial.ask(task)) for task in trial.tasks]
    backwards = [twin.ask(task) for task in reversed(trial.tasks)][::-1]
    if not all(_same(*answers) for answers in forwards):
        yield "It must give the same answer for the same seed. Draw all randomness from task.seed."
    elif not all(_same(first, other) for (first, _), other in zip(forwards, backwards, strict=True)):
        yield "Its answer must not depend on what it explained before."


def _answers(trial: _Trial) -> Iterator[str]:
    if not any(trial.ask_all()):
        yield "It must explain at least one ordinary text, and it skipped them all."


def _leaves_no_trace(trial: _Trial) -> Iterator[str]:
    # A model whose answers vary moves the generators itself, and its answers cannot be compared.
    if not trial.gate.model.deterministic:
        return
    # Move each generator on first. Otherwise an explainer that seeds them would restore their state, and not be seen.
    random.random(), np.random.random(), torch.rand(1)
    before = _generators()
    trial.ask_all()
    if touched := [name for name, state in _generators().items() if state != before[name]]:
        yield f"It must leave the global random generators as it found them, and it moved that of {', '.join(touched)}."
    trial.gate.forget()
    outputs = trial.gate.predict([task.document.fields for task in trial.tasks])
    if not np.allclose(outputs, [task.output for task in trial.tasks], rtol=0, atol=_rounding(trial.gate)):
        yield "It must leave the model as it found it, and the model's answers have changed."


def _heeds_the_target(trial: _Trial) -> Iterator[str]:
    """An explainer that never asks the model owes nothing here, nor does an unsigned one on two classes."""
    classes = len(trial.gate.model.classes)
    if not classes:
        return
    retargeted = [_retarget(task) for task in trial.tasks]
    asked = trial.gate.asked
    others = [trial.ask(task, "a class that was not predicted") for task in retargeted]
    both = [(own, other) for own, other in zip(trial.ask_all(), others, strict=True) if own and other]
    telling = [(own, other) for own, other in both if np.ptp(own.weights) and (classes > 2 or own.weights.min() < 0)]
    if trial.gate.asked > asked and telling and all(_same(*answers) for answers in telling):
        yield "It must explain the class in task.target, and it gave the same answer for another class."


def _handles_awkward_tasks(trial: _Trial) -> Iterator[str]:
    for case, task in _awkward_tasks(trial):
        try:
            trial.ask(task, case)
        except _Broken as broken:
            yield str(broken)


def _can_be_recorded(trial: _Trial) -> Iterator[str]:
    for answer in filter(None, trial.ask_all()):
        try:
            json.dumps([dict(answer.details), answer.flags], allow_nan=False)
        except (TypeError, ValueError) as error:
            yield f"Its details and flags must be plain JSON: {describe(error)}"


_CHECKS = (
    _pickles_and_repeats_itself,
    _answers,
    _leaves_no_trace,
    _heeds_the_target,
    _handles_awkward_tasks,
    _can_be_recorded,
)


def _awkward_tasks(trial: _Trial) -> Iterator[tuple[str, Task]]:
    gate, first = trial.gate, trial.tasks[0]
    pairs = first.document.boundary is not None
    for case, text in _AWKWARD.items():
        yield f"{case} ({text!r})", _pose(Document.of((text, text) if pairs else text), gate)
    if not gate.model.regression:
        yield "a counterfactual class", _retarget(first, mode="counterfactual")
    if gate.model.count_tokens(first.document.fields) is not None:
        last = trial.tasks[-1].document
        yield "token units", _pose(last.with_spans(gate.model.token_spans(last)), gate)
    yield "sentence units", _pose(Document.of((_SENTENCES, _SENTENCES) if pairs else _SENTENCES).sentences(), gate)
    if trial.toy:
        yield "a pair of texts", _pose(Document.of(_PAIR), gate)
        yield "a regression model", _pose(first.document, _gate(_toy(1), ModelSettings(), pairs=pairs))


def _documents(texts: Sequence[Text]) -> list[Document]:
    documents = [] if isinstance(texts, str) else [Document.of(text) for text in texts]
    if not documents or not all(documents):
        raise InputError("Give the texts as a list with at least one text, and none that is empty.")
    return documents


def _toy(outputs: int) -> tuple[Any, Any]:
    return toy_bert(outputs, [word.lower() for text in _TEXTS for word in Document.of(text).words if len(word) < 9])


def _gate(model: Any, settings: ModelSettings, pairs: bool) -> Gate:
    name, given = (os.fspath(model), None) if isinstance(model, str | os.PathLike) else (None, model)
    return Gate(load_model(settings.model_copy(update={"name": name}), given, pairs=pairs))


def _pose(document: Document, gate: Gate) -> Task:
    task = Task.pose(gate.model.fit(document), gate).seeded(_SEED)
    # Cache the model's answer before the explainer runs, so that reading it later is not counted as asking the model.
    _ = task.output
    return task


def _retarget(task: Task, **changes: Any) -> Task:
    """The same task for the second most likely class."""
    runner_up = next(int(index) for index in np.argsort(-task.output) if index != task.target)
    other = replace(task, target=runner_up, **changes)
    _ = other.output
    return other


def _same(one: Explanation | None, other: Explanation | None) -> bool:
    if one is None or other is None:
        return one is other
    close = np.allclose(one.weights, other.weights, rtol=0, atol=1e-4 * np.abs(one.weights).max())
    return bool(close and (one.explicit_order is None or np.array_equal(one.order, other.order)))


def _rounding(gate: Gate) -> float:
    """How far the same input's answer may move in another batch."""
    network = getattr(gate.model, "network", None)
    return 1e-4 if network is None or network.dtype == torch.float32 else 0.05


def _generators() -> dict[str, bytes]:
    return {
        "random": pickle.dumps(random.getstate()),
        "numpy": pickle.dumps(np.random.get_state()),
        "torch": torch.get_rng_state().numpy().tobytes(),
    }
