"""EvoDropX, Figures 5 and 6: the parts of speech of each explainer's top 10%, and a t-SNE map of those words."""

from collections import Counter

import numpy as np

from auditkit.arrays import Floats
from auditkit.attack.perturb.context import context_at
from auditkit.document import Document
from auditkit.errors import refusing
from auditkit.records.schema import Record
from auditkit.studies.measures import Group
from auditkit.studies.writing import Part, new_image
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
_MOST_MAPPED, _FEWEST_MAPPED, _LABELLED = 2000, 5, 10
# A word, and its part of speech.
Word = tuple[str, str]


def top_words(record: Record, percentage: int = 10) -> list[Word]:
    """Gives the first ceil(N · percentage / 100) units. A word piece stands for its word."""
    document, words = Document.of(record.text), []
    for unit in record.explanation[: -(-len(record.explanation) * percentage // 100)]:
        at = next((at for at, word in enumerate(document.units) if word.end > unit.start), len(document) - 1)
        word = document.units[at]
        tag = context_at(document, at).tag.partition("-")[0] if word.is_word else None
        words.append((word.text.casefold(), "PUNCT" if tag is None else _PART_OF.get(tag, "OTHER")))
    return words


def word_sections(groups: list[Group], encoder: str) -> dict[str, list[Part]]:
    """Gives both sections by their headings, or one that says why there are no words to analyse."""
    unredacted = [group for group in groups if not group.run.info.redacted]
    groups = [group for group in unredacted if group.run.unit == "word"]
    if not groups:
        cause = "these runs rank sentences" if unredacted else "a redacted run holds no words"
        return {"The top 10% of words": [f"Not analysed: {cause}."]}
    tops = {group.name: [word for record in group.records for word in top_words(record)] for group in groups}
    texts = {record.text: record for group in groups for record in group.records}
    everything = [word for record in texts.values() for word in top_words(record, 100)]
    return {
        "Parts of speech of the top 10%": _parts_section(tops | {"all words": everything}),
        "Map of the top 10% of words": _map_section(tops, encoder),
    }


def _parts_section(words: dict[str, list[Word]]) -> list[Part]:
    tallies = [Counter(part for _, part in own) for own in words.values()]
    shares = np.array([[tally[part] / tally.total() for part in _PARTS] for tally in tallies])
    image = new_image("parts-of-speech", 7, 1.2 + 0.28 * len(words))
    axes = image.add_subplot(xlim=(0, 1), xlabel="share of the top 10% of units")
    for part, own, left in zip(_PARTS, shares.T, (shares.cumsum(axis=1) - shares).T, strict=True):
        axes.barh(list(words), own, left=left, label=part)
    axes.invert_yaxis()
    image.legend(loc="outside upper center", ncols=6)
    rows = [
        {"group": name, "units": len(words[name]), **dict(zip(_PARTS, map(percent, own), strict=True))}
        for name, own in zip(words, shares, strict=True)
    ]
    tagger = "Tagged by TextBlob's pattern tagger, which knows only English."
    return [f"{tagger} The row 'all words' is what chance would give.", image, rows]


def _map_section(tops: dict[str, list[Word]], encoder: str) -> list[Part]:
    tallies = {name: Counter(word for word, part in own if part != "PUNCT") for name, own in tops.items()}
    vocabulary = [word for word, _ in sum(tallies.values(), Counter[str]()).most_common(_MOST_MAPPED)]
    if encoder == "none" or len(vocabulary) < _FEWEST_MAPPED:
        return [f"Not drawn: it takes an --encoder and {_FEWEST_MAPPED} different words."]
    from sklearn.manifold import TSNE

    projection = TSNE(perplexity=min(30, (len(vocabulary) - 1) / 3), metric="cosine", random_state=0)
    places = dict(zip(vocabulary, projection.fit_transform(_embed(vocabulary, encoder)), strict=True))
    note = (
        f"t-SNE of {len(vocabulary):,} words as {encoder} embeds them. Each panel colours one group's words, sized by "
        "how often it chose them. Nearby words are alike; larger distances mean nothing."
    )
    return [note, _plot_map(tallies, places)]


def _embed(words: list[str], encoder: str) -> Floats:
    from sentence_transformers import SentenceTransformer

    from auditkit.models.hub import fetch

    advice = "Give --encoder a sentence-transformers hub id or folder, or none."
    with refusing(f"Cannot load the encoder {encoder!r}", advice):
        network = SentenceTransformer(fetch(encoder, "modules.json"))
    return np.asarray(network.encode(words, show_progress_bar=False), dtype=np.float64)


def _plot_map(tallies: dict[str, Counter[str]], places: dict[str, Floats]) -> Part:
    """Draws a panel for each group, with its own words in colour among all the others."""
    columns = min(4, len(tallies))
    rows, everything = -(-len(tallies) // columns), np.array(list(places.values()))
    image = new_image("words", 2.8 * columns, 2.8 * rows)
    for at, (name, tally) in enumerate(tallies.items()):
        axes = image.add_subplot(rows, columns, at + 1, title=name, xticks=[], yticks=[])
        axes.scatter(everything[:, 0], everything[:, 1], s=3, color="0.85")
        own = [word for word, _ in tally.most_common() if word in places]
        across, up = np.reshape([places[word] for word in own], (-1, 2)).T
        axes.scatter(across, up, s=[8 * tally[word] for word in own], color=f"C{at}", alpha=0.5, lw=0)
        for word in own[:_LABELLED]:
            axes.annotate(printable(word[:20]), tuple(places[word]), fontsize=7)
    return image
