"""Swords 1.1 (Lee, Donahue, Jia, Iyabor and Liang 2021, CC BY 3.0 US): people's judgements of substitutes."""

import gzip
import json
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import regex

from auditkit.attack.perturb.inflection import all_lemmas
from auditkit.document import Document

_SENTENCE_END = regex.compile(r"[.!?][\"”’]?\s+")


class Target(NamedTuple):
    sentence: Document
    # None where the target is not one unit.
    position: int | None
    # For each judged lemma, the share of annotators who would use it, abstentions aside.
    approval: dict[str, float]

    def approval_of(self, substitute: str) -> float | None:
        """None for a substitute that nobody judged."""
        word = substitute.lower()
        return next((self.approval[form] for form in [word, *sorted(all_lemmas(word))] if form in self.approval), None)


def read_targets(path: Path) -> list[Target]:
    swords = json.loads(gzip.decompress(path.read_bytes()))
    approval: defaultdict[str, dict[str, float]] = defaultdict(dict)
    for key, substitute in swords["substitutes"].items():
        if labels := [label for label in swords["substitute_labels"][key] if label != "UNSURE"]:
            approval[substitute["target_id"]][substitute["substitute"].lower()] = labels.count("TRUE") / len(labels)
    targets = []
    for key, target in swords["targets"].items():
        context, offset = swords["contexts"][target["context_id"]]["context"], target["offset"]
        cuts = [0, *(match.end() for match in _SENTENCE_END.finditer(context)), len(context)]
        start, end = max(cut for cut in cuts if cut <= offset), min(cut for cut in cuts if cut > offset)
        sentence = Document.of(context[start:end])
        positions = {(start + unit.start, unit.text): position for position, unit in enumerate(sentence.units)}
        targets.append(Target(sentence, positions.get((offset, target["target"])), approval[key]))
    return targets
