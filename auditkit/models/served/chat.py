"""An OpenAI-compatible server as a classifier: a prompt in, the chances of the answer's first token out."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Any

from auditkit.document import Text
from auditkit.errors import InputError
from auditkit.models.served.client import BadAnswer, ServerError
from auditkit.models.served.inference import Scores
from auditkit.settings.model import ModelSettings

# The most that OpenAI gives at each of its two addresses. vLLM gives 20 at both.
_CHAT_TOKENS, _COMPLETION_TOKENS = 20, 5
_PLACE = re.compile(r"\{(text|pair)\}")
_EXPECTED = "the log-probabilities of its likeliest first tokens"

NOTICE = "The model's scores are the chances that its answer begins with each label, scaled to sum to 1."


@dataclass(frozen=True)
class Prompt:
    """The user's question, and the labels that answer it."""

    settings: ModelSettings
    labels: tuple[str, ...]
    # /completions, which continues a bare prompt, and not /chat/completions.
    bare: bool

    @classmethod
    def checked(cls, settings: ModelSettings, *, bare: bool, pairs: bool) -> "Prompt":
        places = {"text", "pair"} if pairs else {"text"}
        has_default = settings.prompt is None and settings.output == "labels"
        if not has_default and set(_PLACE.findall(settings.prompt or "")) != places:
            raise InputError(
                f"An OpenAI-compatible server needs model.prompt, with {'{text} and {pair}' if pairs else '{text}'} "
                "where the document goes."
            )
        if len(settings.classes or ()) < 2:
            raise InputError("An OpenAI-compatible server needs model.classes, the two or more labels to choose from.")
        if bare and settings.system_prompt:
            raise InputError("/completions takes no model.system_prompt. Use /chat/completions.")
        return cls(settings, settings.classes or (), bare)

    def filled(self, text: Text) -> str:
        fields = {"text": text} if isinstance(text, str) else {"text": text[0], "pair": text[1]}
        # In one pass, so that braces in a document stay as they are.
        return _PLACE.sub(lambda place: fields[place[1]], self.settings.prompt or "")

    def request(self, prompt: str, options: dict[str, Any], most_tokens: int) -> dict[str, Any]:
        """Gives the body of a request. The user's own fields outweigh the options."""
        settings, extra = self.settings, self.settings.body or {}
        system = [{"role": "system", "content": settings.system_prompt}] if settings.system_prompt else []
        asked = {"prompt": prompt} if self.bare else {"messages": [*system, {"role": "user", "content": prompt}]}
        return {
            **({"model": settings.served_name} if settings.served_name else {}),
            **({} if "max_completion_tokens" in extra else {"max_tokens": most_tokens}),
            **options,
            **extra,
            **asked,
        }


class ChatFormat:
    def __init__(self, prompt: Prompt) -> None:
        self.prompt, self.labels = prompt, prompt.labels
        # The field that says how many tokens the server lists.
        self.field = "logprobs" if prompt.bare else "top_logprobs"

    def body(self, texts: Sequence[Text]) -> dict[str, Any]:
        (text,) = texts
        listed = _COMPLETION_TOKENS if self.prompt.bare else _CHAT_TOKENS
        # Some servers report chances after the temperature is applied. The token that is drawn is never read.
        options = {"logprobs": True, self.field: listed, "temperature": 1}
        return self.prompt.request(self.prompt.filled(text), options, most_tokens=1)

    def read(self, answer: Any, count: int) -> list[Scores]:
        tokens = first_tokens(answer)
        found, unclear = dict.fromkeys(self.labels, 0.0), []
        for token, chance in tokens:
            begun = self._begun_by(token)
            if len(begun) == 1:
                found[begun[0]] += chance
            elif begun:
                unclear.append((chance, begun))
        if unclear and max(unclear)[0] > max(found.values()):
            raise _alike(*max(unclear)[1][:2])
        # An unlisted label is at most as likely as the last listed token, so its score does not jump as it drops out.
        least = min(chance for _, chance in tokens)
        chances = {label: chance or least for label, chance in found.items()}
        return [{label: chance / sum(chances.values()) for label, chance in chances.items()}]

    def check_answers(self, answers: Sequence[Any]) -> None:
        """A model that first thinks aloud or writes a sentence would seem to give every text the same scores."""
        for one, other in permutations(self.labels, 2):
            if _folded(other).startswith(_folded(one).partition(" ")[0]):
                raise _alike(one, other)
        unlabelled = [
            each for each in map(first_tokens, answers) if not any(self._begun_by(token) for token, _ in each)
        ]
        if len(unlabelled) > len(answers) / 2:
            likeliest = max(unlabelled[0], key=lambda each: each[1])[0]
            raise ServerError(
                f"The model's answers begin with {likeliest!r}, and none of model.classes is among the likely first "
                "tokens. Let model.prompt ask for the label alone, or read whole replies with model.output=labels."
            )

    def advice(self, refusal: str) -> str:
        """Names the setting that changes the field of which a server's refusal speaks, or both if it names neither."""
        fixes = {
            "logprob": f"If it lists fewer tokens, ask for as many: --set 'model.body={{{self.field}=5}}'.",
            "max_tokens": "If it refuses max_tokens, use --set 'model.body={max_completion_tokens=1}'.",
        }
        return " ".join([fix for word, fix in fixes.items() if word in refusal.lower()] or fixes.values())

    def _begun_by(self, token: str) -> list[str]:
        """One letter, such as "I" or "A", more often begins a sentence than a longer label."""
        start = _folded(token)
        enough = len(start) > 1 or not start.isascii()
        return [each for each in self.labels if _folded(each) == start or (enough and _folded(each).startswith(start))]


def first_tokens(answer: Any) -> list[tuple[str, float]]:
    """Gives the tokens with which the answer may have begun, and their chances."""
    try:
        reported = answer["choices"][0]["logprobs"]
        # llama.cpp answers /completions in the form of /chat/completions.
        if reported.get("content"):
            listed = [(each["token"], each["logprob"]) for each in reported["content"][0]["top_logprobs"]]
        else:
            listed = list(reported["top_logprobs"][0].items())
        # OpenAI writes -9999 for a chance too small to report.
        tokens = [(str(token), math.exp(max(logprob, -100))) for token, logprob in listed]
    except (LookupError, TypeError, AttributeError, OverflowError):
        raise BadAnswer(_EXPECTED, answer) from None
    if len(tokens) < 2:
        raise BadAnswer(_EXPECTED, answer)
    return tokens


def _folded(text: str) -> str:
    """Gives the text without case, and with a space for each hyphen, underscore and tokenizer's mark for a space."""
    return re.sub(r"(?<=\w)[-_]|[\sĠ▁]+", " ", text).strip().casefold()


def _alike(one: str, other: str) -> InputError:
    return InputError(
        f"The labels {one!r} and {other!r} begin alike, and only the answer's first token is read. Let the prompt ask "
        "for words or letters that begin differently, or read whole replies with model.output=labels."
    )
