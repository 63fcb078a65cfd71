"""A model that takes a DataFrame, as a function of the text alone. The other columns keep one row's values."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from auditkit.document import Text
from auditkit.models.answers import EXPECTED


@dataclass(frozen=True)
class Layout:
    """What a model may need to know of the data's columns."""

    # All of them, and the one or two that hold the text.
    columns: Sequence[str]
    texts: Sequence[str]
    # Of the context columns: their types, and the values with which the model is probed.
    types: Mapping[str, Any]
    example: Mapping[str, Any]


class InTable:
    """Calls the function with a row for each text. `context` has the values of the other columns."""

    def __init__(self, function: Callable[[Any], Any], layout: Layout, wanted: Sequence[str]) -> None:
        """`wanted` are the columns on which a scikit-learn pipeline was fitted."""
        self._function, self._layout, self._wanted = function, layout, wanted
        self.context = layout.example

    def __call__(self, texts: list[Text]) -> Any:
        import pandas as pd

        layout = self._layout
        frame = pd.DataFrame(texts, columns=list(layout.texts))
        for name, value in self.context.items():
            frame[name] = pd.Series([value] * len(texts), dtype=layout.types[name])
        return self._function(frame[sorted(frame.columns, key=layout.columns.index)])

    @property
    def advice(self) -> str:
        """What to tell the user if the function fails on its first table."""
        layout, wanted = self._layout, self._wanted
        if not wanted:
            return f"It must map a DataFrame of the text's column and data.context_columns to {EXPECTED}."
        lacking = [name for name in wanted if name not in layout.columns]
        others = [name for name in wanted if name in layout.columns and name not in layout.texts]
        advice = f"It was fitted on a table with the columns {', '.join(map(repr, wanted))}."
        if lacking:
            advice += f" The data lacks {', '.join(map(repr, lacking))}."
        if set(others) - set(layout.types):
            setting = f"data.context_columns={','.join(others)}"
            advice += f" To hand it the others beside the text in {layout.texts[0]!r}, add --set {setting!r}."
        return advice
