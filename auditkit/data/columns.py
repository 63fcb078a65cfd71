"""Which column holds what: named by an option, or found where it is obvious."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from auditkit.data.sample import Sample
from auditkit.data.table import InputTable, listed, name_key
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
_PAIRS = (
    ("text", "textpair"),
    ("texta", "textb"),
    ("text1", "text2"),
    ("premise", "hypothesis"),
    ("sentence1", "sentence2"),
    ("question1", "question2"),
    ("question", "sentence"),
)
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
    notices: list[str]
    # Those of `text` and `pair` that hold lists of tokens.
    tokenised: frozenset[int] = frozenset()


def known_names(settings: DataSettings) -> tuple[set[str], set[str]]:
    """The keys of the names that mark a row as the header: those of text columns, and those of the others."""
    texts = set().union(*_TEXTS, *_PAIRS)
    if settings.text_column and not settings.text_column.isdecimal():
        texts.add(name_key(settings.text_column))
    given = (settings.pair_column, settings.label_column, settings.rationale_column, settings.group_column)
    others = {name_key(name) for name in given if name and name != "none" and not name.isdecimal()}
    return texts, others.union(*_LABELS, *_RATIONALES, {"id"})


def find_columns(table: InputTable, settings: DataSettings, name: str) -> Columns:
    finder = _Finder(table, name)
    extra = {column: finder.named(column, "--set data.attribution_columns=") for column in settings.attribution_columns}
    text = finder.given(settings.text_column, "--text-column ")
    pair = finder.given(settings.pair_column, "--set data.pair_column=")
    label = finder.given(settings.label_column, "--label-column ")
    rationale = finder.given(settings.rationale_column, "--set data.rationale_column=")
    group = finder.given(settings.group_column, "--set data.group_column=")
    taken = {text, pair, label, rationale, *extra.values(), *table.choices, *table.marks}
    if text is not None and str(settings.text_column).isdecimal():
        finder.check_header()
    if text is None and (found := finder.pair(taken - {pair})):
        text, pair = found[0], found[1] if settings.pair_column is None else pair
    if text is None:
        text = finder.text(taken)
    taken |= {text, pair}
    # doccano and Label Studio call a column of spans "label".
    marks = [*table.marks, *(at for at in finder.known_others() if at not in taken and finder.sample.holds_spans(at))]
    if settings.label_column is None:
        label = finder.label(taken.union(marks), group)
    if settings.rationale_column is None:
        rationale = finder.rationale(taken, marks)
    if rationale is not None and not finder.holds_rationales(rationale, text, settings.rationale_column is not None):
        rationale = None
    tokenised = frozenset(at for at in (text, pair) if at is not None and finder.sample.holds_tokens(at))
    return Columns(text, pair, label, rationale, group, extra, finder.notices, tokenised)


class _Finder:
    def __init__(self, table: InputTable, name: str) -> None:
        self.table, self.name = table, name
        self.names = list(table.columns)
        # A nested column, such as data.text, goes by its last part.
        self.keys = [name_key(column.rstrip(".").rpartition(".")[2]) for column in self.names]
        self.notices: list[str] = []
        self.sample = Sample(table)
        if not self.sample.rows or not self.names:
            hint = " If its one row is a document, use --set data.header_row=0." if table.header_guessed else ""
            raise InputError(f"{name} has no data rows.{hint}")

    def given(self, column: str | None, option: str) -> int | None:
        if column is None or (column in ("", "none") and column not in self.names):
            return None
        return self.named(column, option)

    def named(self, column: str, option: str) -> int:
        exact = [at for at, name in enumerate(self.names) if name == column]
        matches = exact or [at for at, name in enumerate(self.names) if name_key(name) == name_key(column)]
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise InputError(
                f"{self.name} has {len(matches)} columns named {column!r}. Give the number of one: "
                f"{option}{matches[0] + 1}."
            )
        if column.isdecimal() and 1 <= int(column) <= len(self.names):
            return int(column) - 1
        near = get_close_matches(column, self.names, n=1)
        hint = f" Did you mean {near[0]!r}?" if near else ""
        raise InputError(
            f"{self.name} has no column {column!r}.{hint} Its columns are {listed(self.names, 30)}; "
            f"choose with {option}NAME."
        )

    def obvious(self, groups: Sequence[set[str]], taken: Collection[int | None], role: str, fix: str) -> int | None:
        for group in groups:
            matches = [at for at, key in enumerate(self.keys) if key in group and at not in taken]
            # Where "text" holds an object, the texts are in one of its nested columns.
            if groups is not _RATIONALES:
                matches = [at for at in matches if not self.sample.holds_objects(at, but_labels=groups is _LABELS)]
            matches = [at for at in matches if "." not in self.names[at]] or matches
            if len(matches) == 1:
                return matches[0]
            if matches:
                raise InputError(
                    f"In {self.name}, each of {listed(self.names[at] for at in matches)} could hold the {role}. "
                    f"Choose with {fix}."
                )
        return None

    def label(self, taken: Collection[int | None], group: int | None) -> int | None:
        fix = "--label-column NAME, or --label-column none"
        questions = self.table.choices
        if not questions:
            found = self.obvious(_LABELS, taken, "labels", fix)
            unused = (at for at, key in enumerate(self.keys) if at not in (*taken, group) and key != "id")
            if found is None and any(self.sample.may_hold_labels(at) for at in unused):
                self.notices.append(f"No column of {self.name} is read as labels. --label-column names one.")
            return found
        others = [at for at in range(len(self.names)) if at not in questions]
        found = questions[0] if len(questions) == 1 else self.obvious(_LABELS, others, "labels", fix)
        if found is None:
            names = listed(self.names[at] for at in questions)
            raise InputError(f"In {self.name}, each of {names} could hold the labels. Choose with {fix}.")
        self.notices.append(f"The labels are the annotators' answers under {self.names[found]!r}, by majority.")
        return found

    def rationale(self, taken: Collection[int | None], marks: list[int]) -> int | None:
        """`marks` hold spans. They may mark names and not reasons, so the reader is told."""
        found = self.obvious(_RATIONALES, set(taken) - set(marks), "rationales", "--set data.rationale_column=NAME")
        if found is not None or not marks:
            return found
        names = listed(self.names[at] for at in marks)
        if len(marks) > 1:
            self.notices.append(f"The spans under {names} are not read; data.rationale_column chooses one.")
            return None
        self.notices.append(f"The spans under {names} are read as rationales; data.rationale_column=none ignores them.")
        return marks[0]

    def pair(self, taken: Collection[int | None]) -> tuple[int, int] | None:
        free = {key for at, key in enumerate(self.keys) if at not in taken}
        for first, second in _PAIRS:
            if {first, second} <= free and (first == "text" or "text" not in free):
                a, b = self.keys.index(first), self.keys.index(second)
                self.notices.append(
                    f"Each document is the pair of {self.names[a]!r} and {self.names[b]!r}; "
                    "--set data.pair_column=none reads the first alone."
                )
                return a, b
        return None

    def text(self, taken: Collection[int | None]) -> int:
        found = self.obvious(_TEXTS, taken, "texts", "--text-column NAME")
        free = [at for at in range(len(self.names)) if at not in taken and at != found]
        if found is not None:
            if self.table.header_guessed and self._name_may_be_label(found, free):
                raise self._may_be_a_document(" If it is the header, name the texts' column with --text-column.")
            if not self.sample.has_words(found, 2) and (longer := list(filter(self.sample.is_prose, free))):
                hint = f" If the first row is a document, {_HEADER_FIX}" if self.table.header_guessed else ""
                self.notices.append(
                    f"The texts are taken from {self.names[found]!r}, which holds single words, and not from the "
                    f"sentences of {listed(self.names[at] for at in longer)}; --text-column chooses.{hint}"
                )
            return found
        lists = [at for at in free if self.sample.holds_tokens(at)]
        # Tags are lists of strings too.
        lists = [at for at in lists if self.keys[at].endswith(("tokens", "words"))] or lists
        prose = [at for at in free if self.sample.is_prose(at) and not (lists and at in self.known_others())] or lists
        if len(prose) == 1 and not (self.table.header_guessed and self._header_may_be_data(prose[0])):
            self.notices.append(f"The texts are taken from {self.names[prose[0]]!r}, the only column of sentences.")
            return prose[0]
        hint = f" If that is not its header, {_HEADER_FIX}" if self.table.header_guessed else ""
        raise InputError(
            f"Which column of {self.name} holds the texts? Its columns are {listed(self.names, 30)}; "
            f"choose with --text-column NAME.{hint}"
        )

    def check_header(self) -> None:
        """A column given by number hints at a file without a header, whose first document must not be lost."""
        if self.table.header_guessed and any(
            " " in name and self._header_may_be_data(at) for at, name in enumerate(self.names)
        ):
            raise self._may_be_a_document()

    def holds_rationales(self, column: int, text: int, required: bool) -> bool:
        """A column called "rationale" may hold prose. It is then ignored, or every row would be skipped."""
        if self.sample.holds_rationales(column, text):
            return True
        fault = (
            f"The column {self.names[column]!r} of {self.name} holds neither 0/1 masks with one number for each word "
            'between spaces, nor lists of {"start": …, "end": …} that fit the texts'
        )
        if required:
            raise InputError(f"{fault}. Correct it, or use --set data.rationale_column=none.")
        self.notices.append(f"{fault}, so it is not read.")
        return False

    def _may_be_a_document(self, otherwise: str = "") -> InputError:
        row = listed(self.names)
        return InputError(f"The first row of {self.name}, {row}, may be a document: {_HEADER_FIX}{otherwise}")

    def _name_may_be_label(self, named: int, free: Sequence[int]) -> bool:
        """A class may be called "feedback" or "review". Its column then holds labels, and another one the texts."""
        sample = self.sample
        longer = [] if sample.has_words(named, 3) else [at for at in free if sample.has_words(at, 2)]
        if longer and sample.has(named, self.names[named]):
            return True
        words = {at: count_words(self.names[at]) for at in longer}
        is_text = any(count > 2 or (count == 2 and sample.has_words(at, 3)) for at, count in words.items())
        return is_text and self.keys[named] != "text" and not self.known_others()

    def _header_may_be_data(self, text: int) -> bool:
        if known := self.known_others():
            return any(self.sample.has(at, self.names[at]) for at in known)
        repeated = any(self.sample.has(at, name) for at, name in enumerate(self.names))
        return repeated or not re.fullmatch(r"\w+", self.names[text])

    def known_others(self) -> list[int]:
        return [at for at, key in enumerate(self.keys) if any(key in group for group in (*_LABELS, {"id"}))]
