"""Where the documents come from, and which of them are audited."""

import io
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, NonNegativeInt, PositiveInt, model_validator

from auditkit.settings.base import Names, Section


def _pairs(value: object) -> object:
    """`--set` has no tables, so "a=x,b=y" stands for one."""
    if isinstance(value, dict):
        return {str(label): name for label, name in value.items()}
    if not isinstance(value, str):
        return value
    pairs = [pair.rpartition("=") for pair in value.split(",")]
    if not all(label.strip() and name.strip() for label, _, name in pairs):
        raise ValueError("write it as label=class,label=class")
    return {label.strip(): name.strip() for label, _, name in pairs}


def _encoding(name: str) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(), name).encoding
    except LookupError:
        raise ValueError("it is no known encoding; give one such as utf-8 or cp1252") from None


def _delimiter(sign: str) -> str:
    if sign not in ("tab", "\\t", "none") and (len(sign) != 1 or sign in '"\r\n\\'):
        raise ValueError("give one character, such as ';', or 'tab' or 'none'")
    return sign


class DataSettings(Section):
    dataset: str | None = None
    """A named data set, a file, or a hub data set's id."""
    split: str | None = None
    """The split of a named or hub data set, or the key of the rows in a JSON file that has several lists."""
    dir: str | None = None
    """A folder of NAME/SPLIT.csv files, read in place of the hub. Default: $AUDITKIT_DATA."""
    config: str | None = None
    """The configuration of a hub data set that has several."""
    text_column: str | None = None
    """The column with the texts, by name or by number from 1. Default: found if obvious."""
    pair_column: str | None = None
    """The column with the second text of a pair, or "none". Default: found if obvious."""
    label_column: str | None = None
    """The column with the true classes, or "none". Default: found if obvious."""
    rationale_column: str | None = None
    """The column with the words that people marked, or "none". Default: found if obvious."""
    group_column: str | None = None
    """A column by whose values the report slices its figures."""
    context_columns: Names = ()
    """Columns that the model reads beside the text. It then gets a DataFrame, in which only the text varies."""
    attribution_columns: Names = ()
    """Columns with attributions computed elsewhere."""
    label_map: Annotated[dict[str, str], BeforeValidator(_pairs)] = {}
    """The model's class, by name or number, for each label in the data: bad=NEGATIVE,good=POSITIVE."""
    encoding: Annotated[str, AfterValidator(_encoding)] | None = None
    """A text file's encoding. Default: the one that its bytes show."""
    delimiter: Annotated[str, AfterValidator(_delimiter)] | None = None
    """The character between cells, "tab" or "none". Default: comma, semicolon, tab or bar, whichever it is."""
    quoted: bool | None = None
    """Whether quotes enclose cells, or are text like any other. Default: whichever fits the file."""
    header_row: NonNegativeInt | None = None
    """The row, from 1, that names the columns; 0 if none does. Default: the first row under any title."""
    sheet: str | None = None
    """A workbook's sheet. Default: the one that holds texts."""


class SelectSettings(Section):
    limit: PositiveInt | None = None
    """The most documents to audit."""
    classes: Names = ()
    """Keep these classes, by name or number: the labels, or the predictions where the data has no labels."""
    correctness: Literal["any", "correct", "wrong"] = "any"
    """Keep the documents that the model classifies correctly, or wrongly."""
    min_words: NonNegativeInt | None = None
    """Leave out documents with fewer words."""
    max_words: PositiveInt | None = None
    """Leave out documents with more words."""
    min_tokens: NonNegativeInt | None = None
    """Leave out documents with fewer of the model's tokens."""
    max_tokens: PositiveInt | None = None
    """Leave out documents with more of the model's tokens."""
    shuffle: bool | None = None
    """Draw by the seed, evenly over the predicted classes. Default: for named and hub data sets, and with a limit."""

    @model_validator(mode="after")
    def _check_ranges(self) -> Self:
        ranges = {"words": (self.min_words, self.max_words), "tokens": (self.min_tokens, self.max_tokens)}
        for unit, (low, high) in ranges.items():
            if low is not None and high is not None and low > high:
                raise ValueError(f"select.min_{unit} ({low}) is above select.max_{unit} ({high})")
        return self
