"""Which column holds what: named by an option, or found where it is obvious."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import islice

from auditkit.data.cells import label_of, tokens_of, unpacked
from auditkit.data.rationales import are_spans, read_rationales
from auditkit.data.table import InputTable, as_text, listed
from auditkit.document import count_words
from auditkit.errors import InputError
from auditkit.settings.data import DataSettings

# In each role the first group wins; two names from one group are ambiguous.
_TEXTS = (
    {"text"},
    {"texts", "sentence", "review", "reviewtext", "reviewbody", "content", "document", "body", "comment"}
    | {"commenttext", "tweet", "message", "feedback", "input", "inputtext", "utterance", "fulltext"},
)
_LABELS = (
    {"label"},
    {"labels", "goldlabel", "truelabel", "groundtruth", "ytrue"},
    {"class", "target", "sentiment", "polarity", "category", "intent", "y"},
)
_RATIONALES = ({"rationale", "rationales"},)
# The name of a pair's second text, and of its first.
_PAIRS = {"textpair": "text", "textb": "texta", "text2": "text1", "hypothesis": "premise"}
_PAIRS |= {"sentence2": "sentence1", "question2": "question1", "sentence": "question"}
_TEXT_NAMES = set().union(*_TEXTS, _PAIRS, _PAIRS.values())
_OTHER_NAMES = set().union(*_LABELS, *_RATIONALES, {"id"})
_HEADER_FIX = "give the header's row with --set data.header_row=N, or data.header_row=0 if it has none."


@dataclass(frozen=True)
class Columns:
    """Positions in the table."""

    text: int
    pair: int | None
    label: int | None
    rationale: int | None
    group: int | None
    extra: dict[str, int]
    context: list[int]
    # Those of `text` and `pair` that hold lists of tokens.
    tokenised: frozenset[int]


def count_known(names: Iterable[object], settings: DataSettings) -> tuple[int, int]:
    """Counts the names that mark a row as a header: those of text columns, and those of the others."""
    keys = {_key(name) for name in names if isinstance(name, str) and name.strip() and not name.isdecimal()} - {""}
    texts = keys & {*_TEXT_NAMES, _key(settings.text_column or "")}
    given = (settings.pair_column, settings.label_column, settings.rationale_column, settings.group_column)
    others = keys & {*_OTHER_NAMES, *(_key(name) for name in given if name and name != "none")}
    return len(texts), len(others - texts)


def find_columns(table: InputTable, settings: DataSettings, name: str) -> Columns:
    """Gives each role its column. Where two columns could have a role, the error names the option that chooses."""
    finder = _Finder(table, name)
    extra = {column: finder.named(column, "--set data.attribution_columns=") for column in settings.attribution_columns}
    text = finder.given(settings.text_column, "--text-column ")
    pair = finder.given(settings.pair_column, "--set data.pair_column=")
    label = finder.given(settings.label_column, "--label-column ")
    rationale = finder.given(settings.rationale_column, "--set data.rationale_column=")
    group = finder.given(settings.group_column, "--set data.group_column=")
    context = sorted({finder.named(column, "--set data.context_columns=") for column in settings.context_columns})
    taken = {text, pair, label, rationale, *extra.values(), *context, *table.choices, *table.marks}
    if text is None:
        first, second = finder.pair(taken - {pair})
        text = finder.text(taken) if first is None else first
        pair = second if settings.pair_column is None else pair
    if table.header_guessed and settings.text_column is None:
        finder.check_header([text])
    elif table.header_guessed and str(settings.text_column).isdecimal():
        # A column given by number hints at a file without a header.
        finder.check_header([at for at, name in enumerate(table.columns) if " " in name])
    if text in context or pair in context:
        raise InputError("data.context_columns names a column of texts. Name only those that stay as they are.")
    taken |= {text, pair}
    # doccano and Label Studio call a column of spans "label".
    marks = [*table.marks, *(at for at in finder.others if at not in taken and finder.holds_spans(at))]
    if settings.label_column is None:
        label = finder.label(taken.union(marks), group)
    if settings.rationale_column is None:
        rationale = finder.rationale(taken, marks)
    if rationale is not None and not finder.holds_rationales(rationale, text, settings.rationale_column is not None):
        rationale = None
    tokenised = frozenset(at for at in (text, pair) if at is not None and finder.mostly(at, tokens_of))
    return Columns(text, pair, label, rationale, group, extra, context, tokenised)


def _key(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def _is_sentence(cell: object) -> bool:
    """Tells three or more words from a label, a date, an address or a list."""
    if not isinstance(cell, str) or (cell.isascii() and " " not in cell) or unpacked(cell) is not cell:
        return False
    return count_words(re.sub(r"\d", "", cell[:200])) >= 3


class _Finder:
    """Looks at a table's names and its first rows. Each method gives a position, and may leave a notice."""

    def __init__(self, table: InputTable, name: str) -> None:
        self.table, self.name = table, name
        self.names, self.notices = list(table.columns), table.notices
        # A nested column, such as data.text, goes by its last part.
        self.keys = [_key(column.rstrip(".").rpartition(".")[2]) for column in self.names]
        self.others = [at for at, key in enumerate(self.keys) if key in _OTHER_NAMES - _RATIONALES[0]]
        self.rows = [cells for cells, _ in islice(table.read(range(len(self.names))), 100)]
        if not self.rows or not self.names:
            hint = " If its one row is a document, use --set data.header_row=0." if table.header_guessed else ""
            raise InputError(f"{name} has no data rows.{hint}")

    def mostly(self, column: int, test: Callable[[object], object]) -> bool:
        """Tells whether most of the column's filled cells pass the test."""
        filled = [row[column] for row in self.rows if as_text(row[column])]
        return 2 * sum(bool(test(cell)) for cell in filled) > len(filled)

    def holds_spans(self, column: int) -> bool:
        return any(are_spans(unpacked(row[column])) for row in self.rows)

    def given(self, column: str | None, option: str) -> int | None:
        if column is None or (column in ("", "none") and column not in self.names):
            return None
        return self.named(column, option)

    def named(self, column: str, option: str) -> int:
        exact = [at for at, name in enumerate(self.names) if name == column]
        matches = exact or [at for at, name in enumerate(self.names) if _key(name) == _key(column)]
        if len(matches) > 1:
            raise InputError(f"{self.name} has several columns {column!r}. Give a number: {option}{matches[0] + 1}.")
        if matches:
            return matches[0]
        if column.isdecimal() and 1 <= int(column) <= len(self.names):
            return int(column) - 1
        hint = "".join(f" Did you mean {near!r}?" for near in get_close_matches(column, self.names, n=1))
        raise InputError(f"{self.name} has no column {column!r}.{hint} {self._choices(option)}")

    def obvious(self, groups: Sequence[set[str]], taken: Collection[int | None], option: str) -> int | None:
        """Gives the column that has one of a role's usual names, and is not taken."""
        for group in groups:
            matches = [at for at, key in enumerate(self.keys) if key in group and at not in taken]
            if groups is not _RATIONALES:
                # An object that is no label in itself has its texts or labels in its nested columns.
                matches = [at for at in matches if not self.mostly(at, _is_nesting)]
            matches = [at for at in matches if "." not in self.names[at]] or matches
            if matches:
                return self._the_one(matches, option)
        return None

    def pair(self, taken: Collection[int | None]) -> tuple[int | None, int | None]:
        free = {key for at, key in enumerate(self.keys) if at not in taken}
        for second, first in _PAIRS.items():
            if {first, second} <= free and (first == "text" or "text" not in free):
                found = self.keys.index(first), self.keys.index(second)
                names = " and ".join(repr(self.names[at]) for at in found)
                self.notices.append(f"Each document is the pair of {names}; data.pair_column=none reads the first.")
                return found
        return None, None

    def text(self, taken: Collection[int | None]) -> int:
        named = self.obvious(_TEXTS, taken, "--text-column")
        free = [at for at in range(len(self.names)) if at not in taken and at != named]
        lists = [at for at in free if self.mostly(at, tokens_of)]
        prose = [at for at in free if self.mostly(at, _is_sentence) and not (lists and at in self.others)]
        # Single words beside sentences are labels, even in a column that is called "feedback" or "review".
        is_doubtful = named is not None and prose and self.mostly(named, lambda cell: count_words(str(cell)[:200]) < 2)
        if named is not None and (not is_doubtful or (self.keys[named] == "text" and self.others)):
            return named
        # Tags are lists of strings too.
        found = prose or [at for at in lists if self.keys[at].endswith(("tokens", "words"))] or lists
        if named is None and len(found) == 1:
            self.notices.append(f"The texts are taken from {self.names[found[0]]!r}, the only column of sentences.")
            return found[0]
        hint = f" If that is not its header, {_HEADER_FIX}" if self.table.header_guessed else ""
        raise InputError(f"Which column of {self.name} holds the texts? {self._choices('--text-column ')}{hint}")

    def check_header(self, texts: Sequence[int]) -> None:
        """Refuses a header that may be the first document, judging by the names of the columns that may hold texts."""
        judged = self.others or range(len(self.names))
        recurs = any(as_text(row[at]) == self.names[at] for row in self.rows for at in judged)
        for name in (self.names[at] for at in texts if self.keys[at] not in _TEXT_NAMES):
            if recurs or (not self.others and (_is_sentence(name) or re.search(r"\W", name))):
                row = listed(self.names)
                raise InputError(f"The first row of {self.name}, {row}, may be a document: {_HEADER_FIX}")

    def label(self, taken: Collection[int | None], group: int | None) -> int | None:
        questions = self.table.choices
        if questions:
            unasked = set(range(len(self.names))) - set(questions)
            named = self.obvious(_LABELS, unasked, "--label-column")
            answers = self._the_one(questions, "--label-column") if named is None else named
            self.notices.append(f"The labels are the annotators' answers under {self.names[answers]!r}, by majority.")
            return answers
        found = self.obvious(_LABELS, taken, "--label-column")
        if found is None and any(at not in (*taken, group) and key != "id" for at, key in enumerate(self.keys)):
            self.notices.append(f"No column of {self.name} is read as labels. --label-column names one.")
        return found

    def rationale(self, taken: Collection[int | None], marks: list[int]) -> int | None:
        """`marks` are the columns of spans. They may mark names and not reasons, so the reader is told."""
        found = self.obvious(_RATIONALES, set(taken) - set(marks), "data.rationale_column")
        if found is not None or not marks:
            return found
        names = listed(self.names[at] for at in marks)
        use = "read as rationales" if len(marks) == 1 else "not read"
        self.notices.append(f"The spans under {names} are {use}; data.rationale_column names a column, or none.")
        return marks[0] if len(marks) == 1 else None

    def holds_rationales(self, column: int, text: int, required: bool) -> bool:
        """Tells marks from prose, which a column called "rationale" may hold too."""
        filled = [row for row in self.rows if as_text(row[column]) not in (None, "[]")]
        if not filled or any(read_rationales(row[column], row[text]) is not None for row in filled):
            return True
        fault = f"The column {self.names[column]!r} of {self.name} holds neither 0/1 masks nor spans that fit the texts"
        if required:
            raise InputError(f"{fault}. Correct it, or use --set data.rationale_column=none.")
        self.notices.append(f"{fault}, so it is not read.")
        return False

    def _the_one(self, columns: Sequence[int], option: str) -> int:
        if len(columns) > 1:
            names = listed(self.names[at] for at in columns)
            raise InputError(f"In {self.name}, each of {names} could be meant. Choose with {option}.")
        return columns[0]

    def _choices(self, option: str) -> str:
        return f"Its columns are {listed(self.names, 30)}; choose with {option}NAME."


def _is_nesting(cell: object) -> bool:
    return isinstance(cell, dict) and label_of(cell) == str(cell)
