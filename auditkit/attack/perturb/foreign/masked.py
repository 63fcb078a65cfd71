"""How well a multilingual masked language model expects a word in its place."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import torch

from auditkit.acceleration import choose_device
from auditkit.attack.perturb.networks import Memo, accelerate, fetch, loading

_BATCH = 48
# Tokens on each side of the word. Only emoji and rare scripts come near it.
_REACH = 48


class Gap(NamedTuple):
    """`text[start:end]` is hidden from the model."""

    text: str
    start: int
    end: int


class _Question(NamedTuple):
    """How likely is the token `answer` at `ids[place]`, which is a mask?"""

    ids: tuple[int, ...]
    place: int
    answer: int


class MaskedModel:
    def __init__(self, name: str, device: str) -> None:
        self._device = choose_device(device)
        self._answers = Memo(self._run, size=16_384)
        with loading("multilingual model", name, "multilingual_model"):
            folder = fetch(name)
            from transformers import AutoModelForMaskedLM, AutoTokenizer
            from transformers.utils import logging

            from auditkit.models.rotary import load_config

            self._tokenizer = AutoTokenizer.from_pretrained(folder, split_special_tokens=True)
            # Most checkpoints hold a pooling layer too, and the library warns that it goes unused.
            verbosity = logging.get_verbosity()
            logging.set_verbosity_error()
            try:
                model = AutoModelForMaskedLM.from_pretrained(folder, config=load_config(folder))
            finally:
                logging.set_verbosity(verbosity)
            if type(model).__name__ not in (model.config.architectures or []):
                raise ValueError("it was not saved as a masked language model")
            self._model = model.float().to(self._device).eval()
            accelerate(self._model)
            self.words([Gap("A first text shows that the model runs.", 2, 7)])

    def words(self, gaps: Sequence[Gap]) -> list[float]:
        """The log-probability of each hidden word, guessed token by token from its start."""
        return self._sums([self._questions(gap) for gap in gaps])

    def endings(self, gaps: Sequence[Gap]) -> list[float]:
        """The log-probability of each word's last token, which carries its gender, number and case."""
        return self._sums([self._questions(gap)[-1:] for gap in gaps])

    def _sums(self, groups: list[list[_Question]]) -> list[float]:
        answers = iter(self._answers([question for group in groups for question in group]))
        return [sum(next(answers) for _ in group) for group in groups]

    def _questions(self, gap: Gap) -> list[_Question]:
        encoded = self._tokenizer(gap.text, return_offsets_mapping=True, verbose=False)
        ids, mask = encoded["input_ids"], self._tokenizer.mask_token_id
        places = [i for i, (a, b) in enumerate(encoded["offset_mapping"]) if a < gap.end and b > gap.start][:_REACH]
        questions = []
        for place in places:
            # The first and last tokens are the model's own markers, and stay.
            before, after = ids[1:place][-_REACH:], ids[places[-1] + 1 : -1][:_REACH]
            masked = (ids[0], *before, *[mask] * (places[-1] + 1 - place), *after, ids[-1])
            questions.append(_Question(masked, 1 + len(before), ids[place]))
        return questions

    def _run(self, questions: list[_Question]) -> list[float]:
        """Synonyms of one word often ask about the same masked text, which then runs once."""
        asked: dict[tuple[tuple[int, ...], int], list[_Question]] = {}
        for question in sorted(questions, key=lambda question: -len(question.ids)):
            asked.setdefault((question.ids, question.place), []).append(question)
        inputs, answers = list(asked), {}
        for start in range(0, len(inputs), _BATCH):
            batch = inputs[start : start + _BATCH]
            for key, row in zip(batch, self._predict(batch), strict=True):
                answers.update({question: float(row[question.answer]) for question in asked[key]})
        return [answers[question] for question in questions]

    @torch.inference_mode()
    def _predict(self, batch: list[tuple[tuple[int, ...], int]]) -> torch.Tensor:
        width = len(batch[0][0])
        padded = torch.tensor([ids + (-1,) * (width - len(ids)) for ids, _ in batch], device=self._device)
        is_token, places = padded >= 0, [place for _, place in batch]

        def keep_places(_module: Any, _inputs: Any, output: Any) -> None:
            # With so large a vocabulary the output layer costs more than the rest, and only one place needs it.
            output["last_hidden_state"] = output["last_hidden_state"][list(range(len(batch))), places][:, None]

        with self._model.base_model.register_forward_hook(keep_places):
            ids = padded.where(is_token, self._tokenizer.pad_token_id)
            logits = self._model(input_ids=ids, attention_mask=is_token.long()).logits
        return logits[:, 0].log_softmax(-1).cpu()


@cache
def load_masked_model(name: str, device: str) -> MaskedModel:
    return MaskedModel(name, device)
