"""Stand-ins for what only a GPU, a Mac or Windows does."""

import os
from pathlib import Path

import numpy as np
import psutil
import pytest
import torch
from networks import LONG, TEXTS, build, probabilities_of
from toys import gate_for

import auditkit
import auditkit.attack
from auditkit.document import Document
from auditkit.explainers.gradients import IntegratedGradients
from auditkit.explainers.task import Task
from auditkit.models import packed
from auditkit.settings.explainers import IgSettings

# As torch's allocators word them. Only CUDA's has a type of its own.
OUT_OF_MEMORY = [
    torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB"),
    RuntimeError("MPS backend out of memory (MPS allocated: 8.90 GB, other allocations: 1 MB, max allowed: 9.07 GB)."),
    RuntimeError("DefaultCPUAllocator: can't allocate memory: you tried to allocate 17179869184 bytes."),
]
IG = IntegratedGradients(IgSettings(steps=20))


class Memory:
    """Holds so many rows of a batch."""

    def __init__(self, network, error=None):
        self.rows, self.seen, self.error = 10_000, [], error
        network.classifier.register_forward_hook(self)

    def __call__(self, _module, _inputs, logits):
        self.seen.append(len(logits))
        if len(logits) > self.rows:
            raise self.error


def test_tokens_are_told_apart_where_float32_cannot(monkeypatch):
    real = torch.unique
    monkeypatch.setattr(torch, "unique", lambda keys, **options: real(keys.float().long(), **options))
    ids, positions = torch.full([1024], 250_000), torch.arange(512).repeat(2)
    places, spread = packed._distinct(ids, torch.zeros_like(ids), positions)
    assert len(places) == 512
    assert positions[places][spread].tolist() == positions.tolist()


@pytest.mark.parametrize("error", OUT_OF_MEMORY)
def test_batches_and_gradients_halve_when_memory_runs_out(error):
    network, tokenizer = build("electra")
    memory = Memory(network, error)
    gate = gate_for((network, tokenizer))
    task, texts = Task(Document.of(TEXTS[0]), gate, 0), [f"a {word} film" for word in ("good", "bad", "dull", "fine")]
    expected = IG.explain(task).weights
    memory.rows = 3
    assert IG.explain(task).weights == pytest.approx(expected, abs=1e-5)
    assert gate.predict(texts) == pytest.approx(probabilities_of(network, tokenizer, texts), abs=1e-5)
    memory.rows = 0
    with pytest.raises(RuntimeError, match="memory"):
        IG.explain(task)


def test_another_error_is_not_taken_for_lack_of_memory():
    network, tokenizer = build("electra")
    memory = Memory(network, RuntimeError("device-side assert triggered"))
    gate = gate_for((network, tokenizer))
    memory.rows, memory.seen = 1, []
    with pytest.raises(RuntimeError, match="device-side"):
        gate.predict(["good", "bad"])
    assert memory.seen == [2]


def test_a_gradients_batch_is_bounded_where_a_gpus_would_not_be():
    network, tokenizer = build("electra")
    memory = Memory(network)
    gate = gate_for((network, tokenizer))
    assert gate.model.gradient_tokens == 2**25 // (16 * 2)
    gate.model.batch_tokens, gate.model.gradient_tokens, memory.seen = 65536, 200, []
    IG.explain(Task(Document.of(LONG), gate, 0))
    assert (max(memory.seen), sum(memory.seen)) == (200 // 44, 22)


@pytest.mark.parametrize(
    ("variable", "settings", "moved"), [("", {}, True), ("cpu", {}, False), ("", {"model.device": "cpu"}, False)]
)
def test_under_textattack_the_model_goes_to_the_gpu(monkeypatch, variable, settings, moved):
    from textattack.models.wrappers import HuggingFaceModelWrapper

    from auditkit.models import networks, wrappers

    def with_a_gpu(name):
        return torch.device("cuda:0" if name in {"auto", "cuda:0"} else name)

    def record(network, device):
        moves.append((network, device.type))
        return network

    moves, wrapper = [], HuggingFaceModelWrapper(*build())
    for module in (networks, wrappers):
        monkeypatch.setattr(module, "choose_device", with_a_gpu)
    monkeypatch.setattr(type(wrapper.model), "to", record)
    monkeypatch.setenv("TA_DEVICE", variable or "auto")
    settings = settings | {"attack.encoder": "none", "attack.language_model": "none"}
    network = auditkit.attack.XAIFooler.build(wrapper, "occlusion", settings=settings).goal_function.gate.model.network
    assert moves == [(network, "cuda")] * moved
    assert network is not wrapper.model


def likes(texts):
    return np.array([[0.2, 0.8] if "good" in text else [0.6, 0.4] for text in texts])


def test_a_run_needs_no_alarm_signal_and_replaces_no_open_file(tmp_path, monkeypatch):
    real = os.replace

    def replace(source, target):
        if {Path(source).resolve(), Path(target).resolve()} & {Path(f.path) for f in psutil.Process().open_files()}:
            raise PermissionError(13, "Access is denied")
        real(source, target)

    monkeypatch.setattr(os, "replace", replace)
    for name in ("SIGALRM", "SIGKILL", "setitimer"):
        monkeypatch.delattr(f"signal.{name}")
    auditkit.audit(TEXTS, likes, "occlusion", attack="none", out=tmp_path)
    # The new explainer's records are appended, and then sorted in among the others.
    run = auditkit.audit(TEXTS, likes, ["occlusion", "random"], attack="none", out=tmp_path)
    assert [record["explainer"] for record in run.records] == ["occlusion", "random"] * 4
