"""A run without its users' words. What is not known to be safe is withheld, and every figure stays as it was."""

import hashlib
import hmac
import re
import secrets
from typing import Any

from auditkit.records.schema import Attack, DataInfo, RankedUnit, Record, RunInfo, Swap
from auditkit.wording import count

WITHHELD = "(withheld)"
_PSEUDONYM = re.compile(r"(withheld|group)-[0-9a-f]{8}")
# Never stored, so that nobody can try out likely group values against their pseudonyms.
_PROCESS_KEY = secrets.token_bytes(32)

# How auditkit's own reasons and flags begin. Only that beginning is kept, since the rest may quote the text.
_OWN_SENTENCES = (
    "empty text",
    "not a text",
    "more cells than the header has",
    "a rationale that does not fit the text",
    "no word fits into the model",
    "too long to audit",
    "the row has no attributions",
    "the explanation is empty",
    "the model already predicts the counterfactual class",
    "the model gives all of eli5's samples one class",
    "the model gives none of eli5's samples the explained class",
    "eli5 weighs no stop words",
    "not tested: no swap passed the language and prediction constraints",
    "not tested: the explainer skipped every changed text",
    "not tested: the attack was switched off",
    "not tested: attributions from a file cannot be made for another text",
    "not tested:",
    "Corrupting every unit does not clearly lower the score, so the weights are not normalised.",
    "The budget was too small to order single units",
    "The integrated gradients miss the logit's change",
)
_QUOTE_NOTHING = ("The model's ", "The model returns ", "The shortened forward pass ", "The local copy of ")
_DESCRIPTION = re.compile(r"(?P<share>.*? rows?) of .*, (?P<choice>(in their own order|drawn at random).*)", re.DOTALL)
_EXCEPTION = re.compile(r"\b[A-Z][A-Za-z]*(?:Error|Exception)\b")

# The settings that name files, columns or labels. Any other that is a plain name is one of auditkit's own choices.
_PRIVATE_SETTINGS = ("data.", "run.", "model.name", "attack.synonyms", "attack.encoder", "attack.language_model")
_PUBLIC = re.compile(
    r"demo|imdb|sst2|amazon|s2d|gb|hate|train|test|validation|auto|none|wordnet|pattern|nltk|flair"
    r"|(distilbert|google-bert|openai-community|sentence-transformers|FacebookAI)/[\w.-]+"
)
_PLAIN_NAME = re.compile(r"[\w-]+")


def redact_record(record: Record) -> Record:
    """Each unit becomes `w` and its position. Equal group values get one pseudonym within one process."""
    units = sorted(record.explanation, key=lambda unit: unit.start)
    names = [f"w{position}" for position in range(1, len(units) + 1)]
    first = len(units) if record.boundary is None else sum(unit.start < record.boundary for unit in units)
    text = " ".join(names[:first]) + ("" if record.boundary is None else "\n" + " ".join(names[first:]))
    spans = [match.span() for match in re.finditer(r"\S+", text)]
    masked = {
        unit.start: RankedUnit(text=name, start=start, end=end, weight=unit.weight)
        for unit, name, (start, end) in zip(units, names, spans, strict=True)
    }
    return record.model_copy(
        update={
            "explainer": _name(record.explainer),
            "text": text,
            "boundary": None if record.boundary is None else text.index("\n"),
            "group": record.group
            and "group-" + hmac.new(_PROCESS_KEY, record.group.encode(), "sha256").hexdigest()[:8],
            "explanation": [masked[unit.start] for unit in record.explanation],
            "attack": record.attack and _attack(record.attack, masked, units, text),
            "reason": record.reason and _sentence(record.reason, record.text),
            "attack_reason": record.attack_reason and _sentence(record.attack_reason, record.text),
            "flags": [_sentence(flag, record.text) for flag in record.flags],
            "details": {
                name: value
                for name, value in record.details.items()
                if _numeric(value) and name.isidentifier() and name.casefold() not in record.text.casefold()
            },
        }
    )


def _attack(attack: Attack, masked: dict[int, RankedUnit], units: list[RankedUnit], text: str) -> Attack:
    aliases = {unit.text.casefold(): masked[unit.start].text for unit in reversed(units)}
    ends = {unit.end: masked[unit.start].end for unit in units}
    swaps = []
    for number, swap in enumerate(attack.swaps, start=1):
        # A user's own transformation may insert, with nothing as the original, or delete, with no substitute.
        end = ends.get(swap.end, 0)
        start = masked[swap.start].start if swap.original else end
        substitute = swap.substitute and f"s{number}"
        swaps.append(Swap(start=start, end=end, original=text[start:end], substitute=substitute))
        aliases.setdefault(swap.substitute.casefold(), substitute)
    for swap in reversed(swaps):
        text = text[: swap.start] + (swap.substitute if swap.original else f" {swap.substitute} ") + text[swap.end :]

    def alias(word: str) -> str:
        return aliases.setdefault(word.casefold(), f"x{len(aliases)}")

    return attack.model_copy(
        update={
            "perturbed_text": text,
            "swaps": swaps,
            "ranking_before": [alias(word) for word in attack.ranking_before],
            "ranking_after": [alias(word) for word in attack.ranking_after],
        }
    )


def _sentence(sentence: str, text: str) -> str:
    beginning = next((own for own in _OWN_SENTENCES if sentence.startswith(own)), "")
    if sentence == beginning:
        return sentence
    exception = _EXCEPTION.search(sentence)
    kind = exception[0] if exception and exception[0] not in text else ""
    return " ".join(part for part in (beginning, kind, WITHHELD) if part)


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
    return info.model_copy(
        update={
            "command": None,
            "settings": _settings(info.settings, ""),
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


def _name(name: str) -> str:
    """A plug-in's name, unless it is a path."""
    return name if _PLAIN_NAME.fullmatch(name) else _source(name)


def _source(name: str) -> str:
    """The same pseudonym in every run, so that `compare` still sees what differs."""
    if _PUBLIC.fullmatch(name) or _PSEUDONYM.fullmatch(name):
        return name
    return "withheld-" + hashlib.sha256(name.encode()).hexdigest()[:8]
