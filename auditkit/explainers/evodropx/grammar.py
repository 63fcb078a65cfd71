"""The grammar of moves, and the mapping from a genotype to them (Algorithm 1).

<start> ::= <line> | <line> ; <start>
<line>  ::= <token_choice> <direction> <steps>
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

# Every expansion takes a codon, that of <line> too, which has one rule.
CODONS_PER_MOVE = 5
# Far above any number of units, so that the modulo favours none.
CODON_RANGE = 2**30


class Move(NamedTuple):
    """Take the unit with this original index out, and put it back so many places later; earlier if negative."""

    unit: int
    steps: int


@dataclass(frozen=True)
class Grammar:
    units: int
    # <steps> runs from 0 to this; the paper has one fewer than the units.
    reach: int
    max_moves: int
    # The mapping gives up once it has read the genotype this often.
    max_wraps: int = 2

    def map(self, genotype: Sequence[int]) -> tuple[tuple[Move, ...], int]:
        """Return the genotype's moves, which are none if it is invalid, and the number of codons that were used.

        Each codon, modulo the number of rules, expands the leftmost non-terminal. Those come in rounds of five.
        """
        codons = list(genotype) * self.max_wraps
        moves = []
        for end in range(CODONS_PER_MOVE, min(len(codons), self.max_moves * CODONS_PER_MOVE) + 1, CODONS_PER_MOVE):
            start, _line, token, direction, steps = codons[end - CODONS_PER_MOVE : end]
            moves.append(Move(token % self.units, steps % (self.reach + 1) * (1 if direction % 2 else -1)))
            if start % 2 == 0:
                return tuple(moves), min(end, len(genotype))
        return (), len(genotype)

    def draw(self, depth: int, full: bool, random: Random) -> list[int]:
        """Return the genotype of a random tree of at most `depth` moves: a full one, or one grown until it stops."""
        genotype: list[int] = []
        for made in range(1, depth + 1):
            more = made < depth and (full or random.random() < 0.5)
            genotype += [random.randrange(0, CODON_RANGE, 2) + more]
            genotype += [random.randrange(CODON_RANGE) for _ in range(CODONS_PER_MOVE - 1)]
            if not more:
                break
        # An unused tail gives mutation and crossover something to grow into.
        return genotype + [random.randrange(CODON_RANGE) for _ in range(len(genotype) // 2)]


def apply_moves(order: Sequence[int], moves: Iterable[Move]) -> list[int]:
    moved = list(order)
    for unit, steps in moves:
        place = moved.index(unit)
        moved.pop(place)
        moved.insert(max(0, place + steps), unit)
    return moved
