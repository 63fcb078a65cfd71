"""Grammatical evolution on DEAP: individuals are moves from a start order, and their fitness is its SRG.

<start> ::= <line> | <line> ; <start>
<line>  ::= <token_choice> <direction> <steps>
"""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from types import SimpleNamespace

from deap import algorithms, base, tools

from auditkit.explainers.evodropx.lattice import Lattice, prefixes
from auditkit.settings.explainers import EvoDropXSettings

# An invalid individual loses every tournament.
_INVALID = float("-inf")
# Every expansion takes a codon, that of <line> too, which has one rule.
_CODONS_PER_MOVE = 5
# Far above any number of units, so that the modulo favours none.
_CODON_RANGE = 2**30
# The mapping gives up once it has read the genotype this often.
_MAX_WRAPS = 2

# A unit's original index, and the places by which it goes later in the order; earlier if negative.
Move = tuple[int, int]


@dataclass(frozen=True)
class Grammar:
    """Maps a genotype to moves, by the paper's Algorithm 1."""

    units: int
    # <steps> runs from 0 to this; the paper has one fewer than the units.
    reach: int
    max_moves: int

    def map(self, genotype: Sequence[int]) -> tuple[tuple[Move, ...], int]:
        """Return the genotype's moves, which are none if it is invalid, and the number of codons that were used.

        Each codon, modulo the number of rules, expands the leftmost non-terminal. Those come in rounds of five.
        """
        codons = list(genotype) * _MAX_WRAPS
        moves = []
        for end in range(_CODONS_PER_MOVE, min(len(codons), self.max_moves * _CODONS_PER_MOVE) + 1, _CODONS_PER_MOVE):
            start, _line, token, direction, steps = codons[end - _CODONS_PER_MOVE : end]
            moves.append((token % self.units, steps % (self.reach + 1) * (1 if direction % 2 else -1)))
            if start % 2 == 0:
                return tuple(moves), min(end, len(genotype))
        return (), len(genotype)

    def draw(self, depth: int, full: bool, source: random.Random) -> list[int]:
        """Return the genotype of a random tree of at most `depth` moves: a full one, or one grown until it stops."""
        genotype: list[int] = []
        for made in range(1, depth + 1):
            more = made < depth and (full or source.random() < 0.5)
            genotype += [source.randrange(0, _CODON_RANGE, 2) + more]
            genotype += [source.randrange(_CODON_RANGE) for _ in range(_CODONS_PER_MOVE - 1)]
            if not more:
                break
        # An unused tail gives mutation and crossover something to grow into.
        return genotype + [source.randrange(_CODON_RANGE) for _ in range(len(genotype) // 2)]


def apply_moves(order: Sequence[int], moves: Iterable[Move]) -> list[int]:
    moved = list(order)
    for unit, steps in moves:
        place = moved.index(unit)
        moved.pop(place)
        moved.insert(max(0, place + steps), unit)
    return moved


class _Fitness(base.Fitness):
    weights = (1.0,)


class Individual(list[int]):
    """A genotype, the number of its codons that the mapping uses, and once it is scored its order."""

    def __init__(self, codons: Sequence[int], used: int = 0) -> None:
        super().__init__(codons)
        self.fitness, self.used = _Fitness(), used
        self.order: list[int] | None = None


class Evolution:
    """Evolves moves of up to `reach` places, and scores the orders that they make of `start` in the lattice."""

    def __init__(self, lattice: Lattice, start: Sequence[int], reach: int, settings: EvoDropXSettings) -> None:
        self.lattice, self.start, self.settings = lattice, start, settings
        self.grammar = Grammar(len(start), min(reach, len(start) - 1), settings.max_moves or max(32, len(start) - 1))

    def generations(self, depth: int) -> Iterator[Individual]:
        """Yield the best individual of each population. The first one's trees have up to `depth` moves."""
        toolbox = SimpleNamespace(clone=lambda each: Individual(each, each.used), mate=self._cross, mutate=self._mutate)
        size, source = self.settings.population, random.Random(random.getrandbits(64))
        elites = min(self.settings.elites, size)
        # Ramped half and half: every depth in turn, once grown and once full.
        population = [Individual(self.grammar.draw(1 + n // 2 % depth, n % 2 == 1, source)) for n in range(size)]
        while True:
            self._evaluate([each for each in population if not each.fitness.valid])
            ranked = sorted(population, key=lambda each: each.fitness.wvalues, reverse=True)
            yield ranked[0]
            parents = tools.selTournament(population, size - elites, self.settings.tournament)
            population = ranked[:elites] + algorithms.varAnd(parents, toolbox, self.settings.crossover, 1.0)

    def _evaluate(self, individuals: list[Individual]) -> None:
        """Score a generation in one batch. An order that the budget cannot pay for is invalid."""
        needed: dict[int, None] = {}
        for each in individuals:
            moves, each.used = self.grammar.map(each)
            if moves:
                order = apply_moves(self.start, moves)
                new = [subset for subset in self.lattice.unknown(prefixes(order)) if subset not in needed]
                if len(needed) + len(new) <= self.lattice.left:
                    needed.update(dict.fromkeys(new))
                    each.order = order
        self.lattice.evaluate(needed)
        for each in individuals:
            each.fitness.values = (_INVALID if each.order is None else self.lattice.srg(each.order),)

    def _cross(self, first: Individual, second: Individual) -> tuple[Individual, Individual]:
        """One-point crossover, with a cut in each parent's used codons."""
        cut, other = random.randint(1, first.used), random.randint(1, second.used)
        first[cut:], second[other:] = second[other:], first[cut:]
        for child in (first, second):
            _, child.used = self.grammar.map(child)
        return first, second

    def _mutate(self, individual: Individual) -> tuple[Individual]:
        for place in range(individual.used):
            if random.random() < self.settings.mutation:
                individual[place] = random.randrange(_CODON_RANGE)
        return (individual,)
