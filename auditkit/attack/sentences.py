"""Which sentences the attack may edit, where sentences are ranked."""

from collections import Counter

from auditkit.attack.perturb.variant import Variant
from auditkit.document import count_words


def closed_words(original: Variant, below_top: list[str], enough: int) -> frozenset[int]:
    """The positions of the words outside the open sentences.

    Those are the best below the top k, since they are the nearest to passing one of them, until they hold `enough`
    words. So the attack on a long text costs no more than on a short one. Editing a sentence that occurs twice would
    split a feature in two, so it stays closed. Chinese words are such groups of units too, and have no limit.
    """
    if original.sentences is None:
        return frozenset()
    names = [sentence.casefold() for sentence in original.sentences.words]
    occurrences, opened, words = Counter(names), set(), 0
    for name in below_top:
        if occurrences[name] == 1 and (words < enough or not original.sentences.in_sentences):
            opened.add(name)
            words += count_words(name)
    holders = original.holders(range(len(original.document)))
    return frozenset(position for position, holder in enumerate(holders) if names[holder] not in opened)


def passages(variant: Variant) -> tuple[str, str]:
    """What shows whether the edits were harmless, before and after: the edited sentences, or else the whole text.

    In a long text, the sentences that stayed would drown any harm. With no edit, the first stands for them.
    """
    if variant.sentences is None or not variant.sentences.in_sentences:
        return variant.original.text, variant.document.text
    ranked = variant.ranked
    sides = (ranked.original, ranked.touched or [0]), (ranked.document, ranked.changed or [0])
    before, after = (" ".join(document.units[at].text for at in positions) for document, positions in sides)
    return before, after
