"""The data sets that go by a name."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

SENTIMENT_MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
_SENTIMENTS = ("negative", "positive")
_LINE_BREAKS = re.compile(r"(?:<br\s*/?>\s*)+", re.IGNORECASE)


@dataclass(frozen=True)
class NamedSet:
    description: str
    # None for the set that ships in the package.
    hub_id: str | None = None
    # What else `datasets.load_dataset` needs.
    hub_options: Mapping[str, str] = field(default_factory=dict)
    text_column: str = "text"
    label_column: str = "label"
    # The default split, and the rows in each published one.
    split: str = "test"
    sizes: Mapping[str, int] = field(default_factory=dict)
    # It is published as one split, `train`, which we divide into `train` and `test`.
    is_undivided: bool = False
    class_names: tuple[str, ...] | None = None
    # A public checkpoint for it. Only `demo` is audited with that by default: the others get a small BERT of their own.
    default_model: str | None = None
    clean: Callable[[str], str] | None = None


def _without_line_breaks(text: str) -> str:
    return " ".join(filter(None, map(str.strip, _LINE_BREAKS.split(text))))


DATASETS: Mapping[str, NamedSet] = {
    "demo": NamedSet(
        "Short film and product reviews that ship with auditkit; model-written and model-labelled.",
        class_names=_SENTIMENTS,
        default_model=SENTIMENT_MODEL,
    ),
    "imdb": NamedSet(
        "Film reviews from IMDB, negative or positive (Maas et al. 2011).",
        "stanfordnlp/imdb",
        sizes={"train": 25_000, "test": 25_000},
        class_names=_SENTIMENTS,
        default_model=SENTIMENT_MODEL,
        clean=_without_line_breaks,
    ),
    "sst2": NamedSet(
        "Sentences from film reviews, negative or positive (Stanford Sentiment Treebank; Socher et al. 2013).",
        "stanfordnlp/sst2",
        text_column="sentence",
        # The test split has no labels.
        split="validation",
        sizes={"train": 67_349, "validation": 872, "test": 1_821},
        class_names=_SENTIMENTS,
        default_model=SENTIMENT_MODEL,
    ),
    "amazon": NamedSet(
        "Product reviews from Amazon, negative or positive (Zhang, Zhao and LeCun 2015).",
        "fancyzhx/amazon_polarity",
        text_column="content",
        sizes={"train": 3_600_000, "test": 400_000},
        class_names=_SENTIMENTS,
        default_model=SENTIMENT_MODEL,
    ),
    "s2d": NamedSet(
        "Descriptions of symptoms with their diagnosis (Barman's Symptom2Disease, reworded by Gretel on the hub).",
        "gretelai/symptom_to_diagnosis",
        text_column="input_text",
        label_column="output_text",
        sizes={"train": 853, "test": 212},
    ),
    "gb": NamedSet(
        "Lines of dialogue about a woman or about a man (gender bias; Dinan et al. 2020).",
        "facebook/md_gender_bias",
        # The main branch is a loading script, which `datasets` no longer runs.
        hub_options={"revision": "refs/convert/parquet", "data_dir": "convai2_inferred"},
        label_column="binary_label",
        sizes={"train": 131_438, "validation": 7_801, "test": 7_801},
        class_names=("female", "male"),
    ),
    "hate": NamedSet(
        "Tweets that are hate speech, offensive or neither (Davidson et al. 2017).",
        "tdavidson/hate_speech_offensive",
        text_column="tweet",
        label_column="class",
        sizes={"train": 19_826, "test": 4_957},
        is_undivided=True,
        class_names=("hate speech", "offensive language", "neither"),
    ),
}
