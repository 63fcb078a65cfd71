"""The typed log of a run: `run.json` and the lines of `records.jsonl`. Every reported figure comes from these."""

from typing import Any, Literal

from pydantic import ConfigDict, Field, model_validator

from auditkit.metrics.plausibility import Plausibility
from auditkit.values import Value

FORMAT_VERSION = 3

# `custom` is the work of a user's own transformation.
EditKind = Literal["synonyms", "form", "typos", "custom"]
# What an explanation tells its reader: see `Explanation.claim`.
Claim = Literal["signs", "sizes", "order", "quotes"]


class Logged(Value):
    """A part of a record. It keeps the fields that only the release which wrote it knows."""

    model_config = ConfigDict(extra="allow")


class RankedUnit(Value):
    text: str
    start: int
    end: int
    weight: float


class Faithfulness(Value):
    """One ranking under one corruption. A curve has N + 1 points: the score after corrupting 0 to N units."""

    srg: float
    mif: float
    lif: float
    p10: float
    p20: float
    p30: float
    # Both are None for a regression model, which has no class to flip. Without a flip `cfc` is N.
    cfc: int | None
    flipped: bool | None
    # The explainer optimised this very score.
    in_sample: bool
    mif_curve: list[float]
    lif_curve: list[float]


class Bounds(Logged):
    """What SRG can be on this document, under the verdict's corruption."""

    # A random order's expected SRG. It is 0 by definition, since reversing an order negates its SRG.
    floor: float = 0.0
    # The mean curve of a few random orders.
    floor_curve: list[float]
    # The exact optimum, or else the best that a search found. An explainer's own order may beat the latter.
    ceiling: float
    exact: bool


class WordEffect(Value):
    """A word's weight in the explanation, and what it really adds to the log-odds of the explained class."""

    text: str
    weight: float
    effect: float


class TopWords(Value):
    """The words with the largest weights, those with the largest effects, and the first as a share of the second."""

    score: float
    shown: list[WordEffect]
    strongest: list[WordEffect]


class Scores(Value):
    """All that a verdict averages. A score is None where it was not measured, or the model does not respond."""

    faithfulness: float | None = None
    top_words: float | None = None
    stability: float | None = None


class HeldOut(Value):
    """Under `replace`: the SRG with tied units in random order, and the best SRG known, which is no lower."""

    srg: float
    ceiling: float


class Swap(Value):
    """`start` and `end` index the original text, and may span several units or none. `substitute` may be empty."""

    start: int
    end: int
    original: str
    substitute: str
    kind: EditKind = "synonyms"


class RankingPair(Value):
    """Two rankings of distinct words under different fresh seeds: the original's, and the edited or same text's."""

    before: list[str]
    after: list[str]
    rbo: float


class Attack(Logged):
    """An attack that had something to try. With no swaps, it found none within its budget."""

    perturbed_text: str
    swaps: list[Swap]
    # The most swaps allowed, and the candidates that passed the language and prediction constraints.
    budget: int
    tried: int
    tried_by_kind: dict[str, int] = {}
    # The changed texts that were explained in full, and those of them rejected because a substitute entered the top k.
    explained: int = 0
    intruded: int = 0
    # Those rejected because the model clearly backs the change.
    backed: int = 0
    # A few of the edits behind those.
    backed_swaps: list[Swap] = []
    # The changed texts that the explainer refused to explain.
    skipped: int = 0
    # The protected top k, and RBO's persistence.
    k: int
    p: float
    # Measured with the seed on which the search chose its swaps, so they overstate the harm.
    # `success` says that `rbo` reached `attack.success_rbo`.
    rbo: float
    abs: int
    rc: float
    ins: float
    success: bool
    # Distinct words, best first. A substitute appears under the word that it replaced, except in the paper's mode.
    ranking_before: list[str]
    ranking_after: list[str]
    # Means over seeds that the search never used.
    fresh_rbo: float
    paired_rbo: float | None
    floor_rbo: float
    # Of the pairs whose mean is `fresh_rbo`, the one that agrees least.
    least_alike: RankingPair | None = None
    # The explainer ignores `task.seed`, so its draws were shifted in another way.
    fixed_draws: bool = False
    # How far the model itself moved.
    occlusion_rbo: float
    probability_change: float | None
    # The share of the change in the top words that is the model's own movement; None without a change.
    model_share: float | None = Field(default=None, ge=0, le=1)
    # Evidence that the swaps were harmless; None where the resource is switched off or the text is too short.
    sim: float | None
    sim_angular: float | None
    ppl: float | None
    original_ppl: float | None


class QuoteTest(Value):
    """What the label does with the quotes, and the share of other spans of the same lengths for which it does so."""

    changes_without: bool
    holds_alone: bool
    others_change: float
    others_hold: float
    # Words of another class that stood before every text, since the model gives this class to the empty one too.
    counterweight: str | None = None


class Requoting(Value):
    """The quotes of edited copies that kept the label. The edits and quotes are those of the least alike answer."""

    # The edits in all copies, and the copies' mean agreement with the original's quotes.
    tried: int
    agreement: float | None
    swaps: list[Swap] = []
    quotes: list[str] = []


class Passes(Value):
    """Inputs that reached the model, or their tokens, by purpose."""

    explain: int = 0
    faithfulness: int = 0
    attack: int = 0
    verify: int = 0
    other: int = 0


class Record(Logged):
    """One document and one explainer."""

    row: int
    explainer: str
    status: Literal["ok", "skipped", "error"]
    # The tests that were not measured on this document, since the run no longer needed them.
    settled: list[str] = []
    reason: str | None = None
    # Codes are those of `auditkit.reasons`, and None for free text.
    reason_code: str | None = None
    text: str
    # Only in a redacted record: equal for equal texts.
    text_hash: str | None = None
    # Only in a redacted record: `probability` in full, under the owner's key, so that a resume can check the model.
    sealed_probability: str | None = None
    language: str | None = None
    # For a pair: the index of the newline between its fields.
    boundary: int | None = None
    truncated: bool = False
    # The model's tokens in `text`; None for a model that takes strings.
    length_in_tokens: int | None = None
    # The value in the column that the user chose to slice by.
    group: str | None = None
    # The values of the columns that the model read beside the text. With those fixed, `text_reach` is the range of
    # `probability` over this text, the empty one and a few of the data's others.
    context: dict[str, str] = {}
    text_reach: float | None = None
    # Indices into the model's classes. `probability` is that of `target`, the explained class (a regressor's output).
    # For a multi-label model, `label` has all that apply, and `prediction` is the highest output.
    label: int | tuple[int, ...] | None = None
    prediction: int | None = None
    target: int | None = None
    probability: float | None = None
    explanation: list[RankedUnit] = []
    claim: Claim = "signs"
    # The number of units in the text, and of the distinct words that have a weight or a place.
    units: int = 0
    shown_words: int | None = None
    scores: Scores = Scores()
    # The explainer's own numbers, and its warnings. Neither holds the user's words.
    details: dict[str, Any] = {}
    flags: list[str] = []
    flag_codes: list[str | None] = []
    faithfulness: dict[str, Faithfulness] = {}
    bounds: Bounds | None = None
    # Under the verdict's corruption: the SRG with tied units in random order, and the best SRG known for as many words.
    untied_srg: float | None = None
    ceiling: float | None = None
    top_words: TopWords | None = None
    # Where the explainer optimised its SRG under the verdict's corruption. These are then judged.
    held_out: HeldOut | None = None
    # Only where the explanation is a list of quotes: those that are in the text, and those that are not.
    quotes: list[str] = []
    invented: list[str] = []
    invented_quotes: int | None = None
    quote_test: QuoteTest | None = None
    requoting: Requoting | None = None
    plausibility: Plausibility | None = None
    attack: Attack | None = None
    # Why `attack` is None in a record that is otherwise fine.
    attack_reason: str | None = None
    attack_reason_code: str | None = None
    # The seed's noise, wherever stability was measured: also where there was no edit to try.
    floor_rbo: float | None = None
    # Only without `attack`: of the pairs whose mean is `floor_rbo`, the one that agrees least.
    least_alike: RankingPair | None = None
    # The inputs that the explanation asked for, cached or not: what it would cost outside an audit.
    cost: int | None = None
    passes: Passes = Passes()
    tokens: Passes = Passes()
    # By the same purposes, and `language` for the sentence encoder and the language model.
    seconds: dict[str, float] = {}

    @model_validator(mode="before")
    @classmethod
    def _with_codes(cls, fields: dict[str, Any]) -> dict[str, Any]:
        """A sentence from `auditkit.reasons` brings its code along. Free text has none."""
        codes = {f"{key}_code": getattr(fields.get(key), "code", None) for key in ("reason", "attack_reason")}
        return {**codes, "flag_codes": [getattr(flag, "code", None) for flag in fields.get("flags") or ()], **fields}


class ModelInfo(Value):
    name: str
    # Of the weights; for a function, of its source and its answers to the probe.
    sha256: str
    classes: list[str]
    regression: bool
    multi_label: bool = False
    device: str
    deterministic: bool
    corruptions: list[str]
    verdict_corruption: str


class DataInfo(Value):
    name: str
    sha256: str
    # Rows in the source, rows chosen, and the count of the others by reason.
    rows: int
    chosen: int
    left_out: dict[str, int]
    # How the documents were chosen, in a sentence or two.
    description: str


class Extension(Value):
    """A resume that changed the number of documents or added explainers."""

    at: str
    documents_before: int
    documents: int
    explainers_added: list[str]


class RecommendInfo(Value):
    """What the production code must know: whether the texts are pairs."""

    pairs: bool


class RunInfo(Value):
    """`run.json`."""

    format_version: int = FORMAT_VERSION
    created: str
    # The shell command that repeats the run; None where it was given Python objects.
    command: str | None
    settings: dict[str, Any]
    explainers: list[str]
    # The places among them of those that were given as Python objects, whatever their names.
    objects: list[int] = []
    model: ModelInfo
    data: DataInfo
    # The chosen rows, in the order in which they are audited, and the classes that a pass must have judged.
    rows: list[int] = []
    classes_to_cover: list[int] = []
    # The attack's resources by role: synonyms, tagger, encoder, language_model.
    resources: dict[str, str]
    versions: dict[str, str]
    # What the reader must know, such as a model whose answers vary.
    notices: list[str]
    redacted: bool = False
    # Of the file behind each of `explainers`, and behind the attack; None for one that is not named as file.py:name.
    explainer_sha256: list[str | None] = []
    attack_sha256: str | None = None
    # What each of `explainers` says of its own settings; empty for a built-in one.
    explainer_settings: list[dict[str, Any]] = []
    extensions: list[Extension] = []
    # Only in the folder of a recommendation.
    recommend: RecommendInfo | None = None
