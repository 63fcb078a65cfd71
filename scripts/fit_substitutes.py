"""Fits the weights by which contextual substitutes are ranked. It takes about eight minutes on one core.

    python -m scripts.fit_substitutes DATA_DIR

DATA_DIR holds swords/dev.json.gz and the files that substitute_labels.csv names. Those labels are model-labelled:
whether a substitute at a place in a text keeps both meaning and grammar, with 0.5 for a small shift in either.
"""

import argparse
import csv
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, groupby
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from auditkit.attack.perturb import contextual
from auditkit.attack.perturb.contextual import ContextualSynonyms, shortlist
from auditkit.attack.perturb.contextual.pool import Candidate
from auditkit.document import Document
from auditkit.settings.language import LanguageSettings
from benchmarks.swords import Target, read_targets

WEIGHTS = Path(contextual.__file__).with_name("weights.toml")
HEADER = """# Written by scripts/fit_substitutes.py. Fitted on model-labelled substitutes, and on the dev split of
# Swords 1.1 (Lee, Donahue, Jia, Iyabor and Liang 2021, CC BY 3.0 US).
"""
# Swords asks whether a person would use the word, which is more than keeping the meaning.
FULL_APPROVAL = 0.75


class Example(NamedTuple):
    candidate: Candidate
    label: float
    # The index of its target in Swords; None for a model-labelled one.
    target: int | None


class Examples(NamedTuple):
    shortlist: list[Example]
    final: list[Example]


def collect(source: ContextualSynonyms, targets: Sequence[Target], data_dir: Path) -> Examples:
    # Swords has judged nearly every good substitute, so one that it lacks counts as bad.
    pooled = [
        Example(candidate, target.approval_of(candidate.substitute) or 0, index)
        for index, target in enumerate(targets)
        for candidate in _pool(source, target.sentence, target.position)
    ]
    labelled = list(_labelled(source, data_dir))
    weights = regress(pooled + labelled)
    judged = [
        Example(candidate, min(1, approval / FULL_APPROVAL), index)
        for index, target in enumerate(targets)
        for candidate in shortlist(weights, [each.candidate for each in pooled if each.target == index])
        if (approval := target.approval_of(candidate.substitute)) is not None
    ]
    chosen, final = judged + labelled, []
    for start in range(0, len(chosen), 100):
        chunk = chosen[start : start + 100]
        examined = source.entailment.examine([example.candidate for example in chunk])
        final += [example._replace(candidate=found) for example, found in zip(chunk, examined, strict=True)]
    return Examples(pooled + labelled, final)


def fit(examples: Examples, held_out: Sequence[int] = ()) -> dict[str, dict[str, float]]:
    """Without the Swords targets at the indices `held_out`."""
    return {
        stage: regress([example for example in found if example.target not in held_out])
        for stage, found in examples._asdict().items()
    }


def regress(examples: Sequence[Example]) -> dict[str, float]:
    """A logistic regression on labels between 0 and 1. Swords gets an offset of its own, which is then dropped."""
    table = pd.DataFrame([{**each.candidate.evidence, "swords": float(each.target is not None)} for each in examples])
    table = table.loc[:, table.nunique() > 1]
    labels, scaled = np.array([example.label for example in examples]), (table - table.mean()) / table.std()
    model = LogisticRegression(C=0.2, max_iter=1000).fit(
        pd.concat([scaled, scaled]), np.repeat([1, 0], len(table)), sample_weight=np.concatenate([labels, 1 - labels])
    )
    weights = model.coef_[0] / table.std()
    found = {"intercept": model.intercept_[0] - weights @ table.mean(), **weights.drop("swords", errors="ignore")}
    return {name: round(float(weight), 3) for name, weight in found.items()}


def _pool(source: ContextualSynonyms, document: Document, position: int | None) -> list[Candidate]:
    pools = [] if position is None else source.pools(document, [position])
    return [candidate for pool in pools for candidate in pool]


def _labelled(source: ContextualSynonyms, data_dir: Path) -> Iterator[Example]:
    labels: defaultdict[tuple[str, int, int], dict[str, float]] = defaultdict(dict)
    for row in csv.DictReader(Path(__file__).with_name("substitute_labels.csv").read_text().splitlines()):
        labels[row["file"], int(row["row"]), int(row["unit"])][row["substitute"]] = float(row["sound"])
    texts = {file: pd.read_csv(data_dir / file)["text"] for file in {file for file, _, _ in labels}}
    for (file, number), keys in groupby(sorted(labels), key=itemgetter(0, 1)):
        document = Document.of(texts[file][number])
        for candidate in chain(*source.pools(document, [position for *_, position in keys])):
            sound = labels[file, number, document.units.index(candidate.unit)]
            if candidate.substitute in sound:
                yield Example(candidate, sound[candidate.substitute], None)


def default_source() -> ContextualSynonyms:
    return ContextualSynonyms(LanguageSettings(), "cpu", ())


def write(stages: dict[str, dict[str, float]]) -> None:
    tables = (
        f"\n[{stage}]\n" + "".join(f"{name} = {weight}\n" for name, weight in weights.items())
        for stage, weights in stages.items()
    )
    WEIGHTS.write_text(HEADER + "".join(tables), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description="Fits the weights of auditkit's contextual substitutes.")
    parser.add_argument("data_dir", type=Path)
    data_dir = parser.parse_args().data_dir
    write(fit(collect(default_source(), read_targets(data_dir / "swords/dev.json.gz"), data_dir)))


if __name__ == "__main__":
    main()
