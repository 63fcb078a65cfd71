"""What an adapter is made from, and what the gate needs from it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from auditkit.arrays import Floats
from auditkit.document import Document, Text
from auditkit.errors import InputError, unknown
from auditkit.models.calls import Caller
from auditkit.models.cutting import NO_LIMIT, Cut
from auditkit.models.tabular import InTable, Layout
from auditkit.settings.explainers import Corruption
from auditkit.settings.model import ModelSettings

Input = TypeVar("Input", bound=Hashable)
Guard = Callable[[], AbstractContextManager[None]]


@dataclass(frozen=True)
class Given:
    """What the user gave as the model. `thing` is None while only its name is known."""

    thing: Any
    name: str
    settings: ModelSettings
    pairs: bool = False
    # What it was loaded from, for its hash.
    source: bytes = b""
    layout: Layout | None = None

    def with_settings(self, **changes: Any) -> "Given":
        return replace(self, settings=self.settings.model_copy(update=changes))


def is_a(thing: Any, class_name: str) -> bool:
    """Like isinstance, by the class's name, so that no library has to be imported."""
    return any(kind.__name__ == class_name for kind in type(thing).__mro__)


def is_from(thing: Any, library: str) -> bool:
    """Return whether its class is the library's own. A user's subclass may do more with a text."""
    return type(thing).__module__.partition(".")[0] == library


class Model(ABC, Generic[Input]):
    """An adapter. Equal inputs give equal outputs, so the gate caches by them."""

    sha256: str
    # Empty for a regression model, whose one output is its value.
    classes: list[str]
    # The classes are independent outputs, so a row need not sum to 1. `label` is the one that the user named.
    multi_label: bool = False
    label: int | None = None
    # It gives one label for each text, which counts as a probability of 1.
    only_labels: bool = False
    corruptions: tuple[Corruption, ...] = ("delete",)
    device: str = "cpu"
    deterministic: bool = True
    batch_size: int | None = None
    # The tokens that one batch may hold.
    batch_tokens: int = 0
    # Behind a URL. The adapter then batches, times and retries its own requests.
    served: bool = False
    # Set if it reads other columns beside the text.
    table: InTable | None = None
    # How much of a long document it reads, and from which end.
    cut: Cut = Cut()
    # Our copy of its fast Hugging Face tokenizer, if it shows one.
    tokenizer: Any = None
    # The columns, of the first and the last, from which every row of its answers has fallen so far. Empty once a row
    # has shown that they are not sorted by size, and for a model that says which class each column is.
    sorted_from: frozenset[int] = frozenset()

    def __init__(self, given: Given, cut: Cut, count: Callable[[Text], int]) -> None:
        """`cut` is the model's own length limit, in the tokens that `count` finds in a text."""
        self.name, self.settings, self.pairs = given.name, given.settings, given.pairs
        self.cut = replace(cut, tokens=min(cut.tokens, self.settings.max_tokens or NO_LIMIT))
        self._count = count
        self.caller = Caller(self.settings.max_inputs, self.settings.retries)
        self.notices: list[str] = []
        # The tokens of each input that has reached the model, its probes among them, and that no gate has booked yet.
        self.reached: list[int] = []

    def encode(self, texts: Sequence[Text]) -> list[Any]:
        return list(texts)

    @abstractmethod
    def run(self, inputs: Sequence[Input]) -> Floats:
        """Return a row of probabilities for each input. The inputs come sorted by their tokens."""

    def call(self, function: Callable[[list[Input]], Any], inputs: Sequence[Input], guard: Guard = nullcontext) -> Any:
        """Return the answer of a function that hands the inputs to the model, within the cap and with retries."""

        def send() -> Any:
            self.reached += map(self.tokens_in, inputs)
            # Around each try, so that the waits between them do not count towards the timeout.
            with guard():
                return function(list(inputs))

        return self.caller.call(send, len(inputs))

    def tokens_in(self, encoded: Input) -> int:
        return 0

    def count_tokens(self, text: Text) -> int | None:
        """Return the number of the text's tokens without the special ones, or None if the model does not show them."""
        return None

    def expected_tokens(self, text: Text, *, with_quotes: bool) -> int:
        """Return about as many tokens as a call will take if the model writes its replies, and else 0."""
        return 0

    def fit(self, document: Document) -> Document:
        """Return the part of the document that the model reads. Otherwise a deletion would bring unread words in."""
        return self.cut.apply(document, self._count)

    def token_spans(self, document: Document) -> list[tuple[int, int]]:
        raise InputError(f"explain.unit = token needs a Hugging Face model, and {self.name} takes strings.")

    @property
    def regression(self) -> bool:
        return not self.classes

    @property
    def verdict_corruption(self) -> Corruption:
        return "mask" if "mask" in self.corruptions else "delete"

    def explained_class(self, output: Floats) -> int:
        return int(output.argmax()) if self.label is None else self.label

    def name_label(self, name: str) -> None:
        if not self.multi_label:
            raise InputError(
                f"model.label names an output of a multi-label model, and {self.name} has "
                f"{'one output' if self.regression else 'one choice among classes: use explain.target'}. If its "
                "outputs are independent, add --set model.multi_label=true."
            )
        if self.label not in {None, self.class_index(name)}:
            raise InputError(f"model.label names another output than {name!r}. Set only one of them.")
        self.label = self.class_index(name)

    def class_index(self, name: str) -> int:
        """Return the index of the class that has this name, in any case, or this number."""
        if self.regression:
            raise InputError(f"{self.name} is a regression model, so it has no class {name!r}.")
        folded = [known.casefold() for known in self.classes]
        if name.casefold() in folded:
            return folded.index(name.casefold())
        if name.isdecimal() and int(name) < len(self.classes):
            return int(name)
        raise unknown("class", name, self.classes)

    def name_classes(self, own: Sequence[str]) -> None:
        """Set the classes to the model's own names, or to the user's in their place."""
        self.classes = list(self.settings.classes or own)
        if len(self.classes) != len(own):
            raise InputError(f"model.classes names {len(self.classes)} classes, and the model has {len(own)}.")

    def note_noise(self, noise: float, *causes: str) -> None:
        """Tell the reader if the model's answers to one text differed by more than rounding."""
        self.deterministic = bool(noise <= 1e-5)
        if not self.deterministic:
            varies = f"The model's answers vary from call to call, by up to {noise:.2g} on the same text."
            matters = "That noise is part of every figure, and the run cannot be repeated exactly."
            self.notices.append(" ".join([varies, *causes, matters]))
