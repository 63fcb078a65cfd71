"""Grammatical evolution on DEAP: individuals are moves from a start order, and their fitness is its SRG."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from types import SimpleNamespace

from deap import algorithms, base, tools

from auditkit.explainers.evodropx.grammar import CODON_RANGE, Grammar, apply_moves
from auditkit.explainers.evodropx.lattice import Lattice, prefixes
from auditkit.settings.explainers import EvoDropXSettings

# An invalid individual loses every tournament.
_INVALID = float("-inf")


class _Fitness(base.Fitness):
    weights = (1.0,)


class Individual(list[int]):
    """A genotype, the number of its codons that the mapping uses, and once it is scored its order."""

    def __init__(self, codons: Sequence[int], used: int = 0) -> None:
        super().__init__(codons)
        self.fitness, self.used = _Fitness(), used
        self.order: list[int] | None = None


@dataclass(frozen=True)
class Evolution:
    lattice: Lattice
    grammar: Grammar
    start: Sequence[int]
    settings: EvoDropXSettings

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
                individual[place] = random.randrange(CODON_RANGE)
        return (individual,)
