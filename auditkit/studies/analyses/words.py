"""EvoDropX, Figures 5 and 6: the parts of speech of each explainer's top 10%, and a t-SNE map of those words."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from auditkit.arrays import Floats
from auditkit.attack.perturb.context import Reader
from auditkit.attack.perturb.tagging import load_tagger
from auditkit.document import Document
from auditkit.errors import InputError, describe
from auditkit.records.schema import Record
from auditkit.report.tables import Cell, Table
from auditkit.studies.analyses.groups import Group
from auditkit.studies.analyses.plots import COLOURS, drawing
from auditkit.studies.writing import PageSection
from auditkit.wording import percent, printable

# Penn Treebank's tags as the universal ones that the paper uses. Auxiliaries count as verbs, and IN as ADP.
_PARTS = {
    "ADJ": "JJ JJR JJS",
    "NOUN": "NN NNS",
    "VERB": "VB VBD VBG VBN VBP VBZ MD",
    "ADV": "RB RBR RBS WRB",
    "PROPN": "NNP NNPS",
    "PRON": "PRP PRP$ WP WP$ EX",
    "ADP": "IN TO RP",
    "DET": "DT PDT WDT",
    "CONJ": "CC",
    "PUNCT": "",
    "OTHER": "",
}
_PART_OF = {tag: part for part, tags in _PARTS.items() for tag in tags.split()}
_ALL = "all words"
_MOST_MAPPED, _FEWEST_MAPPED, _LABELLED = 2000, 5, 10


class Word(NamedTuple):
    text: str
    part: str


def top_words(record: Record, reader: Reader, percentage: int = 10) -> list[Word]:
    """The first ceil(N · percentage / 100) units. A word piece stands for its word."""
    document, words = Document.of(record.text), []
    for unit in record.explanation[: -(-len(record.explanation) * percentage // 100)]:
        at = next((at for at, word in enumerate(document.units) if word.end > unit.start), len(document) - 1)
        word = document.units[at]
        tag = reader.context(document, at).tag.partition("-")[0] if word.is_word else None
        words.append(Word(word.text.casefold(), "PUNCT" if tag is None else _PART_OF.get(tag, "OTHER")))
    return words


def word_sections(groups: Sequence[Group], encoder: str, out: Path) -> list[PageSection]:
    open_groups = [group for group in groups if not group.run.info.redacted]
    if not open_groups:
        return [PageSection("The top 10% of words", ["Not analysed: a redacted run holds no words."])]
    open_groups = [group for group in open_groups if group.run.settings.get("explain.unit") != "sentence"]
    if not open_groups:
        return [PageSection("The top 10% of words", ["Not analysed: these runs rank sentences."])]
    reader = Reader(load_tagger("pattern"))
    tops = {
        group.name: [word for record in group.records for word in top_words(record, reader)] for group in open_groups
    }
    texts = {record.text: record for group in open_groups for record in group.records}
    everything = [word for record in texts.values() for word in top_words(record, reader, 100)]
    # The map comes first, so that an encoder that fails to load leaves the folder empty.
    mapped = _map_section(tops, encoder, out)
    return [_parts_section(tops | {_ALL: everything}, out), mapped]


def _parts_section(words: Mapping[str, list[Word]], out: Path) -> PageSection:
    tallies = {name: Counter(word.part for word in own) for name, own in words.items()}
    shares = np.array([[tally[part] / tally.total() for part in _PARTS] for tally in tallies.values()])
    image = out / "parts-of-speech.png"
    with drawing(image, 7, 1.2 + 0.28 * len(words)) as figure:
        axes = figure.subplots()
        for part, own, left in zip(_PARTS, shares.T, (shares.cumsum(axis=1) - shares).T, strict=True):
            axes.barh(list(words), own, left=left, label=part)
        axes.set(xlim=(0, 1), xlabel="share of the top 10% of units")
        axes.invert_yaxis()
        figure.legend(loc="outside upper center", ncols=6)
    rows: list[dict[str, Cell]] = [
        {"group": name, "units": len(words[name]), **dict(zip(_PARTS, map(percent, own), strict=True))}
        for name, own in zip(words, shares.tolist(), strict=True)
    ]
    note = f"Tagged by TextBlob's pattern tagger, which knows only English. The row '{_ALL}' is what chance would give."
    return PageSection("Parts of speech of the top 10%", [note, image, Table(("group", "units", *_PARTS), rows)])


def _map_section(tops: Mapping[str, list[Word]], encoder: str, out: Path) -> PageSection:
    title = "Map of the top 10% of words"
    tallies = {name: Counter(word.text for word in own if word.part != "PUNCT") for name, own in tops.items()}
    vocabulary = [word for word, _ in sum(tallies.values(), Counter[str]()).most_common(_MOST_MAPPED)]
    if encoder == "none" or len(vocabulary) < _FEWEST_MAPPED:
        return PageSection(title, [f"Not drawn: it takes an --encoder and {_FEWEST_MAPPED} different words."])
    from sklearn.manifold import TSNE

    projection = TSNE(perplexity=min(30, (len(vocabulary) - 1) / 3), metric="cosine", random_state=0)
    places = dict(zip(vocabulary, projection.fit_transform(_embed(vocabulary, encoder)), strict=True))
    _draw_map(tallies, places, image := out / "words.png")
    note = (
        f"t-SNE of {len(vocabulary):,} words as {encoder} embeds them. Each panel colours one group's words, sized by "
        "how often it chose them. Nearby words are alike; larger distances mean nothing."
    )
    return PageSection(title, [note, image])


def _embed(words: list[str], encoder: str) -> Floats:
    from sentence_transformers import SentenceTransformer

    from auditkit.models.hub import fetch

    try:
        network = SentenceTransformer(fetch(encoder, "modules.json"))
    except Exception as error:
        raise InputError(
            f"Cannot load the encoder {encoder!r}. Give --encoder a sentence-transformers hub id or folder, or none. "
            f"({describe(error)})"
        ) from error
    return np.asarray(network.encode(words, show_progress_bar=False), dtype=np.float64)


def _draw_map(tallies: Mapping[str, Counter[str]], places: Mapping[str, Floats], path: Path) -> None:
    columns = min(4, len(tallies))
    rows, everything = -(-len(tallies) // columns), np.array(list(places.values()))
    with drawing(path, 2.8 * columns, 2.8 * rows) as figure:
        for at, (name, tally) in enumerate(tallies.items()):
            axes = figure.add_subplot(rows, columns, at + 1, title=name, xticks=[], yticks=[])
            own = [(word, times) for word, times in tally.most_common() if word in places]
            points = np.reshape([places[word] for word, _ in own], (-1, 2))
            axes.scatter(everything[:, 0], everything[:, 1], s=3, color="0.85")
            axes.scatter(
                points[:, 0],
                points[:, 1],
                s=[8 * times for _, times in own],
                color=COLOURS[at % len(COLOURS)],
                alpha=0.5,
                lw=0,
            )
            for word, _ in own[:_LABELLED]:
                axes.annotate(printable(word[:20]), tuple(places[word]), fontsize=7)
