"""A model that takes a DataFrame, as a function of the text alone. The other columns keep one row's values."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from auditkit.document import Text


@dataclass(frozen=True)
class Layout:
    """What a model may need to know of the data's columns."""

    # All of them, and the one or two that hold the text.
    columns: Sequence[str]
    texts: Sequence[str]
    # Of the context columns: their types, and the values with which the model is probed.
    types: Mapping[str, Any]
    example: Mapping[str, Any]

    def advice(self, wanted: Sequence[str]) -> str:
        """Says how to give a pipeline those of the wanted columns that it does not get yet."""
        lacking = [name for name in wanted if name not in self.columns]
        others = [name for name in wanted if name in self.columns and name not in self.texts]
        sentences = [f"It was fitted on a table with the columns {', '.join(map(repr, wanted))}."]
        if lacking:
            sentences.append(f"The data lacks {', '.join(map(repr, lacking))}.")
        if set(others) - set(self.types):
            setting = f"data.context_columns={','.join(others)}"
            sentences.append(f"To hand it the others beside the text in {self.texts[0]!r}, add --set {setting!r}.")
        return " ".join(sentences)


class InTable:
    """Calls the function with a row for each text. `context` has the values of the other columns."""

    def __init__(self, function: Callable[[Any], Any], layout: Layout) -> None:
        self._function, self._layout = function, layout
        self.context = layout.example

    def __call__(self, texts: list[Text]) -> Any:
        import pandas as pd

        layout = self._layout
        frame = pd.DataFrame(texts, columns=list(layout.texts))
        for name, value in self.context.items():
            frame[name] = pd.Series([value] * len(texts), dtype=layout.types[name])
        return self._function(frame[sorted(frame.columns, key=layout.columns.index)])
