import math

import pytest
import torch
from perturb.swapping import light, passes, step
from transformers import AutoModelForCausalLM, AutoTokenizer, GPT2Config, GPT2LMHeadModel

from auditkit.attack.perturb.fluency import LanguageModel, Passage
from auditkit.errors import InputError
from auditkit.models.hub import fetch

GPT2 = "openai-community/gpt2"
CONTEXT = 16


@pytest.fixture(scope="module")
def tokenizer():
    return AutoTokenizer.from_pretrained(fetch(GPT2))


@pytest.fixture(scope="module")
def tiny(tmp_path_factory, tokenizer):
    """A random GPT-2 with a short context, and its folder."""
    folder = tmp_path_factory.mktemp("tiny")
    torch.manual_seed(0)
    model = GPT2LMHeadModel(GPT2Config(n_positions=CONTEXT, n_embd=8, n_layer=1, n_head=2, initializer_range=0.5))
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return model.eval(), str(folder)


@torch.no_grad()
def token_losses(model, ids):
    logits = model(torch.tensor([ids])).logits[0, :-1]
    return torch.nn.functional.cross_entropy(logits, torch.tensor(ids[1:]), reduction="none").tolist()


def test_perplexity_matches_the_stock_model(default, tokenizer):
    text = "The film was long, but I didn't mind."
    losses = token_losses(AutoModelForCausalLM.from_pretrained(fetch(GPT2)), tokenizer(text)["input_ids"])
    assert default.checks.language_model.perplexity(text) == pytest.approx(
        math.exp(sum(losses) / len(losses)), rel=1e-4
    )


def test_short_texts_have_no_perplexity_and_special_tokens_are_text(default):
    assert default.checks.language_model.perplexity("") is default.checks.language_model.perplexity("film") is None
    assert default.checks.language_model.perplexity("<|endoftext|>") > 1


def test_beyond_the_context_each_token_is_scored_once(tiny, tokenizer):
    model, folder = tiny
    text = " ".join("abcdefghijklmnopqrstuvwxyz")
    ids = tokenizer(text)["input_ids"]
    losses = token_losses(model, ids[:16]) + token_losses(model, ids[8:24])[7:] + token_losses(model, ids[16:])[7:]
    assert len(losses) == len(ids) - 1
    expected = math.exp(sum(losses) / len(losses))
    assert light(language_model=folder).checks.language_model.perplexity(text) == pytest.approx(expected, rel=1e-4)


def test_a_padded_batch_gives_each_passage_its_own_rise(tiny, tokenizer):
    model, folder = tiny
    passages = [
        Passage("Good food", "Marvellous food", 1),
        Passage("It was a very long film.", "It was a very dull film.", 1),
    ]

    def loss(text):
        return sum(token_losses(model, tokenizer(f". {text}")["input_ids"]))

    expected = {p: loss(p.new) - loss(p.old) for p in passages}
    assert LanguageModel(folder, "cpu").loss_rises(passages) == pytest.approx(expected, abs=1e-3)


def test_an_odd_word_is_refused_even_at_the_end_of_a_long_text(default):
    start = "It rained all day. " * 400
    assert passes(default, "stays_fluent", start + "We stayed at home and watched a [movie>film] on television.")
    assert not passes(
        default, "stays_fluent", start + "We stayed at home and watched a [movie>celluloid] on television."
    )


def test_all_swaps_together_are_capped_against_the_original():
    one = "The kids loved the movie, and we will [buy>purchase] it."
    three = "The [kids>youngsters] loved the [movie>flick], and we will [buy>purchase] it."
    language = light(language_model=GPT2, max_loss_rise=100, max_perplexity_ratio=1.7)
    assert language.passes("stays_fluent", [step(one), step(three)]) == [True, False]


def test_the_paper_has_no_cap():
    assert passes(light(language_model=GPT2, rules="paper"), "stays_fluent", "We watched a [movie>celluloid].")


def test_a_masked_model_is_refused():
    with pytest.raises(InputError, match="not saved as a causal language model"):
        light(language_model="sentence-transformers/all-MiniLM-L6-v2").load()
