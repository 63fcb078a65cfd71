"""A run without its users' words. Only what is known to be safe is kept, and every verdict stays as it was.

No figure of a single word survives. Whoever has the model could look a weight, an effect or a step of a curve up among
the model's own figures, and so read the text.
"""

import math
import re
from itertools import zip_longest
from typing import Any

from auditkit.reasons import REASONS, WITHHELD
from auditkit.records.folder import RunData
from auditkit.records.pseudonyms import Pseudonyms
from auditkit.records.schema import FORMAT_VERSION, Attack, DataInfo, Record, RunInfo, Scores, Swap
from auditkit.wording import count

_QUOTE_NOTHING = ("The model's ", "The model returns ", "The shortened forward pass ", "The local copy of ")
_DESCRIPTION = re.compile(r"(?P<share>.*? rows?) of .*, (?P<choice>(in their own order|drawn at random).*)", re.DOTALL)
_EXCEPTION = re.compile(r"\b[A-Z][A-Za-z]*(?:Error|Exception)\b")

# The settings that name files, columns or labels. Any other that is a plain name is one of auditkit's own choices.
_PRIVATE_SETTINGS = (
    "data.",
    "run.",
    "report.",
    "model.name",
    "model.served_name",
    "model.prompt",
    "model.system_prompt",
    "model.body",
    "attack.keep_words",
    "attack.synonyms",
    "attack.encoder",
    "attack.language_model",
    "attack.masked_model",
    "attack.entailment_model",
    "attack.multilingual_model",
)
_PUBLIC = re.compile(
    r"demo|imdb|sst2|amazon|s2d|gb|hate|train|test|validation|auto|none|wordnet|contextual|pattern|nltk|flair"
    r"|(distilbert|google-bert|openai-community|sentence-transformers|FacebookAI|cross-encoder)/[\w.-]+"
)
_PLAIN_NAME = re.compile(r"[\w-]+(@\d+)?")

_RECORD_KEEPS = (
    *("row", "status", "settled", "reason_code", "attack_reason_code", "flag_codes", "language", "truncated"),
    *("label", "prediction", "target", "claim", "units", "shown_words", "floor_rbo", "plausibility"),
    *("cost", "passes", "tokens", "seconds", "invented_quotes"),
)
_BAND = 0.1


class Redactor:
    """Redacts the parts of a run. `names.meanings` then tells the owner which stand-in is which."""

    def __init__(self) -> None:
        self.names = Pseudonyms()

    def run(self, run: RunData) -> RunData:
        records = [self.record(record, run.info) for record in run.records]
        return RunData(self.info(run.info), records, run.stored and self._stored(run.stored))

    def record(self, record: Record, info: RunInfo) -> Record:
        """Gives the record without its words. Equal texts or groups get equal stand-ins."""
        kept = {name: getattr(record, name) for name in _RECORD_KEEPS}
        scores = {name: round(score, 4) for name, score in record.scores if score is not None}
        flags = zip_longest(record.flags, record.flag_codes[: len(record.flags)])
        sealed = record.sealed_probability
        if sealed is None and record.probability is not None:
            sealed = self.names.seal(record.probability, record.text)
        return Record(
            **kept,
            explainer=self._name(record.explainer),
            text="",
            text_hash=record.text_hash or self.names.hash(f"{record.boundary} {record.text}"),
            sealed_probability=sealed,
            group=record.group and self.names.of(record.group, "group"),
            probability=None if info.model.regression else _banded(record.probability),
            text_reach=None if record.text_reach is None else round(record.text_reach, 1),
            scores=Scores(**scores),
            requoting=record.requoting and record.requoting.model_copy(update={"swaps": [], "quotes": []}),
            attack=record.attack and _attack(record.attack),
            reason=record.reason and _sentence(record.reason, record.reason_code, record.text),
            attack_reason=record.attack_reason
            and _sentence(record.attack_reason, record.attack_reason_code, record.text),
            flags=[_sentence(flag, code, record.text) for flag, code in flags],
        )

    def info(self, info: RunInfo) -> RunInfo:
        """Gives `run.json` without the command and the names of files and columns. Hashes and class names stay."""
        if info.redacted:
            return info.model_copy(update={"format_version": FORMAT_VERSION})
        raw = info.model_dump()
        raw.update(format_version=FORMAT_VERSION, command=None, redacted=True)
        # Notices about the model quote nothing; the others quote columns, sheets and labels.
        raw["notices"] = [notice for notice in info.notices if notice.startswith(_QUOTE_NOTHING)]
        withheld = len(info.notices) - len(raw["notices"])
        if withheld:
            raw["notices"] += [f"Withheld, since they may quote the data: {count(withheld, 'notice')} from the run."]
        raw["explainer_settings"] = [
            {self._name(key): self._setting(value, "data.") for key, value in own.items()}
            for own in info.explainer_settings
        ]
        for extension in raw["extensions"]:
            extension["explainers_added"] = [self._name(name) for name in extension["explainers_added"]]
        raw["data"] |= {"name": self._source(info.data.name), "description": self._description(info.data)}
        raw["settings"] = self.settings(info.settings)
        raw["explainers"] = [self._name(name) for name in info.explainers]
        raw["model"]["name"] = self._source(info.model.name)
        raw["resources"] = {role: self._source(name) for role, name in info.resources.items()}
        return RunInfo.model_validate(raw)

    def settings(self, settings: dict[str, Any]) -> dict[str, Any]:
        """A title or an owner that is given together with --redact was written for the redacted report, and stays."""
        labels = {"report": settings["report"]} if settings.get("redact") and "report" in settings else {}
        others = {key: value for key, value in settings.items() if key not in labels}
        return {**self._setting(others, ""), **labels}

    def _stored(self, stored: dict[str, Any]) -> dict[str, Any]:
        """Another release's verdicts keep their outcomes and figures. Its sentences may quote names."""
        silent: dict[str, Any] = {"finding": "", "obstacles": [], "caveats": [], "advice": None, "settings": {}}
        judgements = {
            self._name(name): {test: judged | silent for test, judged in tests.items()}
            for name, tests in stored["judgements"].items()
        }
        found = stored["recommendation"]
        if found:
            entrants = [
                each | {"name": self._name(each["name"]), "explainer": self._name(each["explainer"]), "reason": ""}
                for each in found["entrants"]
            ]
            names = {key: found[key] and self._name(found[key]) for key in ("explainer", "closest")}
            found = found | names | {"entrants": entrants, "python": None, "settings": {}}
        return stored | {"headline": None, "judgements": judgements, "recommendation": found}

    def _description(self, data: DataInfo) -> str:
        """Gives the description of the chosen rows, with a stand-in for where they came from."""
        if _PUBLIC.fullmatch(data.name):
            return data.description
        parts = _DESCRIPTION.fullmatch(data.description)
        if parts is None:
            return f"{data.chosen:,} of the {count(data.rows, 'row')} of {self._source(data.name)}."
        return f"{parts['share']} of {self._source(data.name)}, {parts['choice']}"

    def _setting(self, value: Any, key: str) -> Any:
        # The keys of a table inside a private setting, such as data.label_map, are the user's words too.
        hide = self._source if key.startswith(_PRIVATE_SETTINGS) else self._name
        if isinstance(value, dict):
            return {hide(name): self._setting(inner, f"{key}.{name}".lstrip(".")) for name, inner in value.items()}
        if isinstance(value, list | tuple):
            return [self._setting(inner, key) for inner in value]
        return hide(value) if isinstance(value, str) else value

    def _name(self, name: str) -> str:
        """Keeps the plain name of a plug-in, and gives a stand-in for a path."""
        return name if _PLAIN_NAME.fullmatch(name) else self._source(name)

    def _source(self, name: str) -> str:
        return name if _PUBLIC.fullmatch(name) else self.names.of(name)


def _banded(probability: float | None) -> float | None:
    """Gives the middle of the probability's band. In full, it would tell a short text's words."""
    if probability is None:
        return None
    band = math.floor(min(probability, 0.999) / _BAND)
    return round((band + 0.5) * _BAND, 2)


def _attack(attack: Attack) -> Attack:
    """Gives the attack without its words, and without the figures that could betray one."""
    known = {name: getattr(attack, name) for name in Attack.model_fields}
    swaps = [Swap(start=0, end=0, original="", substitute="", kind=swap.kind) for swap in attack.swaps]
    words = {"perturbed_text": "", "swaps": swaps, "backed_swaps": [], "ranking_before": [], "ranking_after": []}
    figures = ("least_alike", "probability_change", "sim", "sim_angular", "ppl", "original_ppl")
    return Attack.model_validate(known | words | dict.fromkeys(figures))


def _sentence(sentence: str, code: str | None, text: str) -> str:
    """Only a code's fixed wording is kept, since anything else may quote the text."""
    beginning = REASONS.get(code or "", "")
    if sentence == beginning:
        return sentence
    exception = _EXCEPTION.search(sentence)
    kind = exception[0] if exception and exception[0] not in text else ""
    return " ".join(part for part in (beginning, kind, WITHHELD) if part)
