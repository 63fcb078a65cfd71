"""The explainer's contract, as one call for its author. Whether the explanations are any good is the audit's job."""

import json
import os
import pickle
import random
import string
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import cloudpickle
import numpy as np
import torch
from tokenizers import BertWordPieceTokenizer, Tokenizer
from transformers import BertConfig, BertForSequenceClassification, PreTrainedTokenizerFast

from auditkit.document import Document, Text
from auditkit.errors import InputError, Skip, describe
from auditkit.explainers.answers import explain
from auditkit.explainers.base import Explainer, Explanation
from auditkit.explainers.registry import explainer_for, name_of
from auditkit.explainers.task import Task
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
_SPECIAL = {f"{role}_token": f"[{role.upper()}]" for role in ("pad", "unk", "cls", "sep", "mask")}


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
    documents = [] if isinstance(texts, str) else [Document.of(text) for text in (_TEXTS if texts is None else texts)]
    if not documents or not all(documents):
        raise InputError("Give the texts as a list with at least one text, and none that is empty.")
    pairs = documents[0].boundary is not None
    gate = _gate(_toy(3) if model is None else model, chosen.model, pairs)
    trial = _Trial(explainer_for(gate, explainer, name, chosen), [_pose(document, gate) for document in documents])
    answers = trial.check_ordinary_texts()
    # A model whose answers vary moves the generators itself, and its answers cannot be compared.
    if gate.model.deterministic:
        trial.check_traces()
    if gate.model.classes:
        trial.check_target(answers)
    for case, task in _awkward_tasks(trial.tasks, gate, pairs):
        trial.ask(task, case)
    if model is None:
        trial.ask(_pose(Document.of(_PAIR), gate), "a pair of texts")
        trial.ask(_pose(trial.tasks[0].document, _gate(_toy(1), ModelSettings(), pairs)), "a regression model")
    if trial.broken:
        lines = "".join(f"\n- {line}" for line in dict.fromkeys(trial.broken))
        raise AssertionError(f"The explainer {name} breaks the contract:{lines}")


class _Trial:
    """Tries an explainer on some tasks. `broken` collects the promises that it breaks."""

    def __init__(self, explainer: Explainer, tasks: list[Task]) -> None:
        self.explainer, self.tasks, self.gate = explainer, tasks, tasks[0].gate
        # The model's answers before the explainer has run.
        self._outputs = [task.output for task in tasks]
        self.broken: list[str] = []
        self._has_failed = False

    def ask(self, task: Task, case: str = "an ordinary text", twin: Explainer | None = None) -> Explanation | None:
        """Return the answer of the explainer or its twin, or None for a skip or a failure."""
        try:
            return explain(self.explainer if twin is None else twin, task)
        except Skip as skip:
            if not str(skip).strip():
                self.broken.append("A Skip must give its reason.")
        except Exception as error:
            self._has_failed = True
            self.broken.append(f"It must give one finite weight per unit, or raise Skip, for {case}: {describe(error)}")
        return None

    def check_ordinary_texts(self) -> list[Explanation | None]:
        """Return the answers. This runs first, so that a twin without history can meet the texts in reverse order."""
        twin = None
        try:
            twin = pickle.loads(cloudpickle.dumps(self.explainer))
        except Exception as error:
            self.broken.append(f"It must be possible to pickle it, to send it to a worker: {describe(error)}")
        answers, repeats = zip(*[(self.ask(task), self.ask(task)) for task in self.tasks], strict=True)
        backwards = [self.ask(task, twin=twin) for task in reversed(self.tasks)]
        if not all(map(_same, answers, repeats)):
            self.broken.append("It must give the same answer for the same seed. Draw all randomness from task.seed.")
        elif not self._has_failed and not all(map(_same, answers, reversed(backwards))):
            self.broken.append("Its answer must not depend on what it explained before.")
        if not any(answers) and not self._has_failed:
            self.broken.append("It must explain at least one ordinary text, and it skipped them all.")
        for answer in filter(None, answers):
            try:
                json.dumps([dict(answer.details), answer.flags], allow_nan=False)
            except (TypeError, ValueError) as error:
                self.broken.append(f"Its details and flags must be plain JSON: {describe(error)}")
        return list(answers)

    def check_traces(self) -> None:
        # Move each generator on first. Otherwise an explainer that seeds them would restore their state, unseen.
        random.random(), np.random.random(), torch.rand(1)
        before = _generators()
        for task in self.tasks:
            self.ask(task)
        moved = ", ".join(name for name, state in _generators().items() if state != before[name])
        if moved:
            promise = "It must leave the global random generators as it found them"
            self.broken.append(f"{promise}, and it moved that of {moved}.")
        self.gate.forget()
        outputs = self.gate.predict([task.document.fields for task in self.tasks])
        # In half precision, the same input's answer moves much further with the batch.
        network = getattr(self.gate.model, "network", None)
        rounding = 1e-4 if network is None or network.dtype == torch.float32 else 0.05
        if not np.allclose(outputs, self._outputs, rtol=0, atol=rounding):
            self.broken.append("It must leave the model as it found it, and the model's answers have changed.")

    def check_target(self, answers: list[Explanation | None]) -> None:
        """An explainer that never asks the model owes nothing here, nor does an unsigned one on two classes."""
        retargeted = [_retarget(task) for task in self.tasks]
        asked, has_more_classes = self.gate.asked, len(self.gate.model.classes) > 2
        others = [self.ask(task, "a class that was not predicted") for task in retargeted]
        unchanged = []
        for own, other in zip(answers, others, strict=True):
            if own and other and np.ptp(own.weights) and (has_more_classes or own.weights.min() < 0):
                unchanged.append(_same(own, other))
        if self.gate.asked > asked and unchanged and all(unchanged):
            promise = "It must explain the class in task.target"
            self.broken.append(f"{promise}, and it gave the same answer for another class.")


def _awkward_tasks(tasks: list[Task], gate: Gate, pairs: bool) -> Iterator[tuple[str, Task]]:
    """Yield each kind of task that explainers tend to forget, with its name."""
    for case, text in _AWKWARD.items():
        yield f"{case} ({text!r})", _pose(Document.of((text, text) if pairs else text), gate)
    if not gate.model.regression:
        yield "a counterfactual class", _retarget(tasks[0], mode="counterfactual")
    last = tasks[-1].document
    if gate.model.count_tokens(last.fields) is not None:
        yield "token units", _pose(last.with_spans(gate.model.token_spans(last)), gate)
    yield "sentence units", _pose(Document.of((_SENTENCES, _SENTENCES) if pairs else _SENTENCES).sentences(), gate)


def _toy(outputs: int) -> tuple[Any, Any]:
    """Return a tiny random BERT, and a tokenizer that spells out long words. One output makes a regressor."""
    words = [word.lower() for text in _TEXTS for word in Document.of(text).words if len(word) < 9]
    characters = string.ascii_lowercase + string.digits
    pieces = [*_SPECIAL.values(), *words, *characters, *string.punctuation, *(f"##{each}" for each in characters)]
    backend = BertWordPieceTokenizer({piece: index for index, piece in enumerate(dict.fromkeys(pieces))})
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=Tokenizer.from_str(backend.to_str()), **_SPECIAL)
    config = BertConfig(
        vocab_size=len(tokenizer),
        hidden_size=32,
        intermediate_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        num_labels=outputs,
        problem_type="regression" if outputs == 1 else None,
        # At the usual 0.02, every text gets nearly the same answer.
        initializer_range=0.25,
    )
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        return BertForSequenceClassification(config), tokenizer


def _gate(model: Any, settings: ModelSettings, pairs: bool) -> Gate:
    name, given = (os.fspath(model), None) if isinstance(model, str | os.PathLike) else (None, model)
    return Gate(load_model(settings.model_copy(update={"name": name}), given, pairs=pairs))


def _pose(document: Document, gate: Gate) -> Task:
    return Task.pose(gate.model.fit(document), gate).seeded(_SEED)


def _retarget(task: Task, **changes: Any) -> Task:
    """Return the same task for the second most likely class."""
    runner_up = next(int(index) for index in np.argsort(-task.output) if index != task.target)
    other = replace(task, target=runner_up, **changes)
    # Cache the answer, so that an explainer that reads it is not counted as asking the model.
    _ = other.output
    return other


def _same(one: Explanation | None, other: Explanation | None) -> bool:
    if one is None or other is None:
        return one is other
    close = np.allclose(one.weights, other.weights, rtol=0, atol=1e-4 * np.abs(one.weights).max())
    return bool(close and (one.explicit_order is None or np.array_equal(one.order, other.order)))


def _generators() -> dict[str, bytes]:
    return {
        "random": pickle.dumps(random.getstate()),
        "numpy": pickle.dumps(np.random.get_state()),
        "torch": torch.get_rng_state().numpy().tobytes(),
    }
