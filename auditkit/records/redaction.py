"""A run without its users' words. What is not known to be safe is withheld, and every figure stays as it was."""

import hashlib
import hmac
import re
import secrets
from itertools import zip_longest
from typing import Any

from auditkit.reasons import REASONS, WITHHELD
from auditkit.records.schema import Attack, DataInfo, RankedUnit, RankingPair, Record, RunInfo
from auditkit.wording import count

_PSEUDONYM = re.compile(r"(withheld|group)-[0-9a-f]{8}")
# Never stored, so that nobody can try out likely group values against their pseudonyms.
_PROCESS_KEY = secrets.token_bytes(32)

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
    "model.system_prompt",
    "model.body",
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
_DETAILS = {
    "lime": {"surrogate_r2"},
    "eli5": {"mean_KL_divergence", "score"},
    "ig": {"completeness_error", "logit_change"},
    "evodropx": {"passes", "exact", "start_srg", "seed_srg", "history", "normalised", "moves"},
}


def redact_record(record: Record, text_key: bytes | None = None) -> Record:
    """Each unit becomes `w` and its position. Equal group values get one pseudonym within one process.

    Equal texts get one hash under `text_key`, which a run that can be resumed gives and never stores.
    """
    content = ascii((record.text, record.boundary)).encode()
    units = sorted(record.explanation, key=lambda unit: unit.start)
    names = [f"w{position}" for position in range(1, len(units) + 1)]
    first = len(units) if record.boundary is None else sum(unit.start < record.boundary for unit in units)
    text = " ".join(names[:first]) + ("" if record.boundary is None else "\n" + " ".join(names[first:]))
    spans = [match.span() for match in re.finditer(r"\S+", text)]
    masked = {
        unit.start: RankedUnit(text=name, start=start, end=end, weight=unit.weight)
        for unit, name, (start, end) in zip(units, names, spans, strict=True)
    }
    firsts = {unit.text.casefold(): masked[unit.start].text for unit in reversed(units)}
    return record.model_copy(
        update={
            "explainer": _name(record.explainer),
            "text": text,
            "words": [firsts[unit.text.casefold()] for unit in units if record.effects],
            "text_hash": hmac.new(text_key or _PROCESS_KEY, content, "sha256").hexdigest()[:16],
            "boundary": None if record.boundary is None else text.index("\n"),
            "group": record.group
            and "group-" + hmac.new(_PROCESS_KEY, record.group.encode(), "sha256").hexdigest()[:8],
            "explanation": [masked[unit.start] for unit in record.explanation],
            "attack": record.attack and _attack(record.attack, masked, units, text, dict(firsts)),
            "least_alike": record.least_alike and _pair(record.least_alike, dict(firsts)),
            "reason": record.reason and _sentence(record.reason, record.reason_code, record.text),
            "attack_reason": record.attack_reason
            and _sentence(record.attack_reason, record.attack_reason_code, record.text),
            "flags": [
                _sentence(flag, code, record.text)
                for flag, code in zip_longest(record.flags, record.flag_codes[: len(record.flags)])
            ],
            "details": _details(record),
        }
    )


def _attack(
    attack: Attack, masked: dict[int, RankedUnit], units: list[RankedUnit], text: str, aliases: dict[str, str]
) -> Attack:
    swaps, reached = [], 0
    for number, swap in enumerate(attack.swaps, start=1):
        # A swap takes every unit that it touches. One that touches none is an insertion after the unit before it.
        touched = [masked[unit.start] for unit in units if unit.start < swap.end and swap.start < unit.end]
        end = max([reached, *(masked[unit.start].end for unit in units if unit.start < swap.end)])
        start, reached = max(touched[0].start, reached) if touched else end, end
        substitute = swap.substitute and f"s{number}"
        span = {"start": start, "end": end, "original": text[start:end], "substitute": substitute}
        swaps.append(swap.model_copy(update=span))
        aliases.setdefault(swap.substitute.casefold(), substitute)
    for swap in reversed(swaps):
        text = text[: swap.start] + (swap.substitute if swap.original else f" {swap.substitute} ") + text[swap.end :]
    return attack.model_copy(
        update={
            "perturbed_text": text,
            "swaps": swaps,
            "ranking_before": _ranking(attack.ranking_before, aliases),
            "ranking_after": _ranking(attack.ranking_after, aliases),
            "least_alike": attack.least_alike and _pair(attack.least_alike, aliases),
        }
    )


def _ranking(words: list[str], aliases: dict[str, str]) -> list[str]:
    return [aliases.setdefault(word.casefold(), f"x{len(aliases)}") for word in words]


def _pair(pair: RankingPair, aliases: dict[str, str]) -> RankingPair:
    return RankingPair(before=_ranking(pair.before, aliases), after=_ranking(pair.after, aliases), rbo=pair.rbo)


def _sentence(sentence: str, code: str | None, text: str) -> str:
    """Only a code's fixed wording is kept, since anything else may quote the text."""
    beginning = REASONS.get(code or "", "")
    if sentence == beginning:
        return sentence
    exception = _EXCEPTION.search(sentence)
    kind = exception[0] if exception and exception[0] not in text else ""
    return " ".join(part for part in (beginning, kind, WITHHELD) if part)


def _details(record: Record) -> dict[str, Any]:
    """Only under the names that auditkit's own explainers use, since any other may be made from a word or its stem."""
    own = _DETAILS.get(re.split("[-@]", record.explainer)[0], set())
    # Another explainer may wrap one of ours, or may have found "history" in the text.
    borrowed = {name for names in _DETAILS.values() for name in names if name not in record.text.casefold()}
    known = own | borrowed
    return {name: value for name, value in record.details.items() if name in known and _numeric(value)}


def _numeric(value: Any) -> bool:
    return all(map(_numeric, value)) if isinstance(value, list) else isinstance(value, int | float)


def redact_info(info: RunInfo) -> RunInfo:
    """Without the command and the names of files and columns. Hashes and the model's class names stay."""
    if info.redacted:
        return info
    # Notices about the model quote nothing; the others quote columns, sheets and labels.
    notices = [notice for notice in info.notices if notice.startswith(_QUOTE_NOTHING)]
    if withheld := len(info.notices) - len(notices):
        notices.append(f"Withheld, since they may quote the data: {count(withheld, 'notice')} from the run.")
    settings = _settings(info.settings, "")
    if info.settings.get("redact") and "report" in settings:
        # A title or an owner that is given together with --redact was written for the redacted report.
        settings["report"] = info.settings["report"]
    return info.model_copy(
        update={
            "command": None,
            "settings": settings,
            "explainer_settings": [
                {_name(key): _settings(value, "data.") for key, value in own.items()} for own in info.explainer_settings
            ],
            "extensions": [
                each.model_copy(update={"explainers_added": list(map(_name, each.explainers_added))})
                for each in info.extensions
            ],
            "explainers": [_name(name) for name in info.explainers],
            "model": info.model.model_copy(update={"name": _source(info.model.name)}),
            "data": info.data.model_copy(
                update={"name": _source(info.data.name), "description": _description(info.data)}
            ),
            "resources": {role: _source(name) for role, name in info.resources.items()},
            "notices": notices,
            "redacted": True,
        }
    )


def _description(data: DataInfo) -> str:
    """Without where the rows came from."""
    if _PUBLIC.fullmatch(data.name):
        return data.description
    parts = _DESCRIPTION.fullmatch(data.description)
    if parts is None:
        return f"{data.chosen:,} of the {count(data.rows, 'row')} of {_source(data.name)}."
    return f"{parts['share']} of {_source(data.name)}, {parts['choice']}"


def _settings(value: Any, key: str) -> Any:
    # The keys of a table inside a private setting, such as data.label_map, are the user's words too.
    hide = _source if key.startswith(_PRIVATE_SETTINGS) else _name
    if isinstance(value, dict):
        return {hide(name): _settings(inner, f"{key}.{name}".lstrip(".")) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_settings(inner, key) for inner in value]
    return hide(value) if isinstance(value, str) else value


def is_pseudonym(value: object) -> bool:
    return isinstance(value, str) and bool(_PSEUDONYM.fullmatch(value))


def _name(name: str) -> str:
    """A plug-in's name, unless it is a path."""
    return name if _PLAIN_NAME.fullmatch(name) else _source(name)


def _source(name: str) -> str:
    """The same pseudonym in every run, so that `compare` still sees what differs."""
    if _PUBLIC.fullmatch(name) or is_pseudonym(name):
        return name
    return "withheld-" + hashlib.sha256(name.encode()).hexdigest()[:8]
