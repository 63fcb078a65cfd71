"""The gradient explainers, against Captum on the stock network."""

from dataclasses import replace

import captum.attr as captum
import numpy as np
import pytest
import torch
from toys import KINDS, gate_for, tiny_checkpoint, tiny_tokenizer

from auditkit.document import Document
from auditkit.explainers.gradients import Gradient, GradientXInput, IntegratedGradients, PathGradient, into_units
from auditkit.explainers.task import Task
from auditkit.settings.explainers import IgSettings

TEXT = "the film was unbelievably warm"
IG = IgSettings(steps=20)


class Case:
    def __init__(self, folder, kind):
        self.task = Task(Document.of(TEXT), gate_for(tiny_checkpoint(folder, kind, labels=3), batch_size=7), 2)
        self.network = self.task.gate.model.network
        encoding = tiny_tokenizer(kind)(TEXT, return_tensors="pt")
        self.words = np.array([-1 if word is None else word for word in encoding.word_ids()])
        self.embeddings = self.network.get_input_embeddings()(encoding.input_ids).detach().requires_grad_()
        # Byte-level tokenizers give the space before a word that they must spell out a token of its own.
        self.words[[token == "Ġ" for token in encoding.tokens()]] = -1
        self.baseline = self.embeddings.detach() * torch.tensor(self.words < 0)[:, None]

    def forward(self, embeddings):
        return torch.cat([self.network(inputs_embeds=row[None]).logits for row in embeddings])

    def assert_matches(self, explanation, token_scores):
        expected = [token_scores[0].detach().numpy()[self.words == word].sum() for word in range(5)]
        np.testing.assert_allclose(explanation.weights, expected, rtol=1e-3, atol=1e-4)


@pytest.fixture(scope="module", params=KINDS)
def case(request, tmp_path_factory):
    return Case(tmp_path_factory.mktemp(request.param), request.param)


def test_gradient(case):
    expected = captum.Saliency(case.forward).attribute(case.embeddings, target=2, abs=False)
    case.assert_matches(Gradient().explain(case.task), expected.norm(dim=2))


def test_gradient_x_input(case):
    expected = captum.InputXGradient(case.forward).attribute(case.embeddings, target=2)
    case.assert_matches(GradientXInput().explain(case.task), expected.sum(dim=2))


def test_integrated_gradients_and_their_completeness_error(case):
    expected, delta = captum.IntegratedGradients(case.forward).attribute(
        case.embeddings, case.baseline, target=2, n_steps=20, return_convergence_delta=True
    )
    explanation = IntegratedGradients(IG).explain(case.task)
    case.assert_matches(explanation, expected.sum(dim=2))
    assert explanation.details["completeness_error"] == pytest.approx(abs(delta.item()), abs=1e-4)


def test_the_path_gradient_is_a_length_because_its_sum_is_zero(case):
    method = captum.IntegratedGradients(case.forward, multiply_by_inputs=False)
    expected = method.attribute(case.embeddings, case.baseline, target=2, n_steps=20)
    case.assert_matches(PathGradient(IG).explain(case.task), expected.norm(dim=2))
    assert expected.sum(dim=2).abs().max() < 1e-4 * expected.norm(dim=2).max()


def test_the_baseline_is_the_zero_corruption_of_every_unit(case):
    ends = case.task.gate.corrupted(case.task.document, np.array([[False] * 5, [True] * 5]), "zero")
    changes = [
        IntegratedGradients(IG).explain(replace(case.task, target=target)).details["logit_change"] for target in (0, 1)
    ]
    odds = np.log(ends[:, 0] / ends[:, 1])
    assert changes[0] - changes[1] == pytest.approx(odds[0] - odds[1], abs=1e-4)


@pytest.mark.parametrize("explainer", [IntegratedGradients, PathGradient])
def test_two_steps_on_a_steep_model_are_flagged(tmp_path, explainer):
    task = Task.pose(Document.of(TEXT), gate_for(tiny_checkpoint(tmp_path, "bert", initializer_range=0.5)))
    rough, fine = (explainer(IgSettings(steps=steps)).explain(task) for steps in (2, 200))
    assert "ig.steps" in rough.flags[0]
    assert not fine.flags
    assert rough.details["completeness_error"] > 10 * fine.details["completeness_error"]


def test_every_point_on_the_path_is_counted(case):
    case.task.gate.take_spending()
    IntegratedGradients(IG).explain(case.task)
    assert case.task.gate.take_spending().passes.total() == 22


@pytest.mark.parametrize(
    ("explainer", "sign"),
    [(Gradient(), 1), (PathGradient(IG), 1), (GradientXInput(), -1), (IntegratedGradients(IG), -1)],
)
def test_only_signed_weights_are_turned_for_the_mode(case, explainer, sign):
    plain, against, either = (
        explainer.explain(replace(case.task, mode=mode)).weights for mode in ("class", "counterfactual", "regression")
    )
    np.testing.assert_array_equal(against, sign * plain)
    np.testing.assert_array_equal(either, np.abs(plain))


def test_a_token_in_two_units_is_shared_and_one_in_none_is_dropped():
    incidence = np.array([[0, 1, 1, 0], [0, 0, 1, 1]], dtype=bool)
    assert into_units(torch.tensor([100.0, 1, 4, 8]), incidence).tolist() == [3, 10]
