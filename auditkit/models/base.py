"""What the gate needs from a classifier."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from typing import Any, Generic, TypeVar

from auditkit.arrays import Floats, Masks
from auditkit.document import Document, Text
from auditkit.errors import InputError, unknown
from auditkit.models.calls import Caller
from auditkit.models.cutting import Cut
from auditkit.models.tabular import InTable
from auditkit.settings.explainers import Corruption

Input = TypeVar("Input", bound=Hashable)


class Model(ABC, Generic[Input]):
    """An adapter. Equal inputs give equal outputs, so the gate caches by them."""

    name: str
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
    # Set by an adapter that already needs it for its probes. Otherwise the gate makes one.
    caller: Caller | None = None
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

    def __init__(self) -> None:
        self.notices: list[str] = []
        # The inputs with which the model was checked while it was loaded.
        self.probes: list[Input] = []

    @abstractmethod
    def encode(self, texts: Sequence[Text]) -> list[Input]: ...

    @abstractmethod
    def run(self, inputs: Sequence[Input]) -> Floats:
        """One row of probabilities per input. The inputs come sorted by their tokens."""

    def corrupt(self, document: Document, masks: Masks, corruption: Corruption) -> list[Input]:
        if corruption != "delete":
            raise InputError(f"{self.name} takes strings, so its only corruption is delete, not {corruption}.")
        return self.encode([document.without(mask.tolist()) for mask in masks])

    def tokens_in(self, encoded: Input) -> int:
        return 0

    def count_tokens(self, text: Text) -> int | None:
        """The text's tokens without the special ones; None where the model does not show them."""
        return None

    def fit(self, document: Document) -> Document:
        """The part of the document that the model can see."""
        return document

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
        """A class by its name in any case, or by its number."""
        if self.regression:
            raise InputError(f"{self.name} is a regression model, so it has no class {name!r}.")
        folded = [known.casefold() for known in self.classes]
        if name.casefold() in folded:
            return folded.index(name.casefold())
        if name.isdecimal() and int(name) < len(self.classes):
            return int(name)
        raise unknown("class", name, self.classes)


def name_classes(known: Sequence[str], given: Sequence[str] | None) -> list[str]:
    """The model's own class names, or the user's in their place."""
    if given is not None and len(given) != len(known):
        raise InputError(f"model.classes names {len(given)} classes, and the model has {len(known)}.")
    return list(known if given is None else given)
