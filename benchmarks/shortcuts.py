"""Does the faithfulness score order the explainers as their recovery of a planted shortcut does?

    python -m benchmarks.shortcuts DATA_DIR FOLDER

Models and runs are kept in FOLDER, so the same command later only computes the figures again.
"""

import argparse
import random
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from scipy.stats import rankdata

import auditkit
from auditkit.arrays import Floats
from auditkit.explainers.registry import BUILT_IN
from auditkit.records.folder import read_run
from auditkit.records.schema import Record
from auditkit.verdict.axes import AXES
from auditkit.verdict.axis import Case
from auditkit.verdict.scores import ScoredRun
from benchmarks.planting import PLANTED, SHORTCUTS, planted, reliance, save, short_texts, trained, training_rows

# The judged figures besides the score, by their rules' names.
_RULES = {"top_word_1": "first word", "most_documents": "documents served"}
_RESAMPLES = 2000
# Below this share of held-out texts that follow the shortcut, it is no ground truth.
_RELIED_ON = 0.95


def recovery(ranking: Sequence[str]) -> tuple[float, int]:
    """Precision at k for the k planted words, and how far down the ranking one must read to have them all."""
    ranks = [rank for rank, word in enumerate(ranking, 1) if word in PLANTED]
    return sum(rank <= len(ranks) for rank in ranks) / len(ranks), max(ranks)


def figures(cells: Floats) -> Floats:
    """Rows of the score, each rule's figure, precision and mean rank, with a column for each explainer.

    `cells` is documents by explainers by (SRG, ceiling, each rule's score, precision, rank); NaN where not measured.
    """
    srg, ceiling, *others = np.nanmean(cells, axis=0).T
    return np.array([srg / ceiling, *others])


def correlations(runs: Sequence[Floats]) -> Floats:
    """Spearman's over the explainers, averaged over the runs: each judged figure by (precision, a low mean rank)."""
    matrices = [np.corrcoef(rankdata(figures(cells), axis=1)) for cells in runs]
    return np.mean(matrices, axis=0)[:-2, -2:] * (1, -1)


def _with_intervals(runs: Sequence[Floats]) -> list[list[str]]:
    """Percentile intervals over documents. All explainers get the same draw, and are not drawn themselves."""
    rng = np.random.default_rng(0)
    drawn = [correlations([rng.choice(cells, len(cells)) for cells in runs]) for _ in range(_RESAMPLES)]
    table = np.stack([correlations(runs), *np.percentile(drawn, [2.5, 97.5], axis=0)], axis=-1)
    return [[f"{value:.2f} ({low:.2f} to {high:.2f})" for value, low, high in row] for row in table]


def _cells(run: ScoredRun) -> Floats:
    axis = AXES["faithfulness"]

    def column(explainer: str) -> list[list[float | None]]:
        rules = {rule.name: rule for rule in axis.rules(Case(run, explainer, axis))}
        return [
            [*score, *(rules[name].score(record) for name in _RULES), *recovery([u.text for u in record.explanation])]
            if (score := axis.score(run, record))
            else [None] * (4 + len(_RULES))
            for record in run.records[explainer]
        ]

    return np.array([column(explainer) for explainer in BUILT_IN], dtype=float).swapaxes(0, 1)


def _overrules(record: Record, sentiment: Mapping[str, int]) -> bool:
    """Whether the planted class is not the real text's."""
    return sentiment[" ".join(word for word in record.text.split() if word not in PLANTED)] != record.label


def _print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    print(*("| " + " | ".join(row) + " |" for row in [header, ["---"] * len(header), *rows]), "", sep="\n")


def _prepare(data_dir: Path, folder: Path, limit: int) -> dict[str, Path]:
    """Trains, verifies and audits each model. Gives the run folders."""
    examples, held_out = short_texts(data_dir, "train"), short_texts(data_dir, "validation")
    control = trained(training_rows(examples, None), held_out, folder / "control")
    runs, rows = {}, []
    for name in SHORTCUTS:
        home = folder / name.replace(" ", "-")
        model = trained(training_rows(examples, name), held_out, home)
        found = reliance(model, held_out, name)
        if found.follows < _RELIED_ON:
            raise SystemExit(f"The model for {name} follows its shortcut on only {found.follows:.0%} of the texts.")
        shares = (found.follows, reliance(control, held_out, name).follows, found.plain, found.with_decoy)
        rows.append([name, *("" if share is None else f"{share:.1%}" for share in shares)])
        texts = save(planted(held_out, name, random.Random(1)), home / "planted.csv")
        settings = {"select.correctness": "correct", "faithfulness.corruptions": "mask"}
        runs[name] = out = home / "run"
        if not (out / "summary.json").exists() or len(read_run(out).records) < limit * len(BUILT_IN):
            auditkit.audit(texts, model, [*BUILT_IN], attack="none", limit=limit, settings=settings, out=out)
    print(f"{len(held_out)} held-out texts")
    _print_table(["Shortcut", "Follows it", "Control follows it", "Accuracy, plain", "With one word"], rows)
    return runs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--limit", type=int, default=30, help="documents for each shortcut")
    arguments = parser.parse_args()
    runs = _prepare(arguments.data_dir, arguments.folder, arguments.limit)
    scored = {name: ScoredRun(read_run(folder)) for name, folder in runs.items()}
    cells = {name: _cells(run) for name, run in scored.items()}
    verdicts = {name: auditkit.open_run(folder).verdicts for name, folder in runs.items()}

    def cell(name: str, at: int, explainer: str) -> str:
        score, *_, precision, rank = figures(cells[name])[:, at]
        return f"{score:.0%} {verdicts[name][explainer]['faithfulness']} · {precision:.2f} · {rank:.1f}"

    rows = [[f"`{each}`", *(cell(name, at, each) for name in runs)] for at, each in enumerate(BUILT_IN)]
    _print_table(["Score · precision · mean rank", *runs], rows)
    sentiment = {" ".join(text.split()): label for text, label in short_texts(arguments.data_dir, "validation")}
    against = {name: np.array([_overrules(r, sentiment) for r in run.records["lime"]]) for name, run in scored.items()}
    groups = {name: [own] for name, own in cells.items()} | {
        "mean of the three": list(cells.values()),
        "mean, where the shortcut opposes the text": [own[against[name]] for name, own in cells.items()],
        "mean, where it agrees with the text": [own[~against[name]] for name, own in cells.items()],
    }
    rows = [
        [name, str(sum(map(len, own))), figure, *row]
        for name, own in groups.items()
        for figure, row in zip(["score", *_RULES.values()], _with_intervals(own), strict=True)
    ]
    _print_table(["Shortcut", "Documents", "Judged figure", "With precision", "With a low mean rank"], rows)
    print("Explanations without a score:", sum(int(np.isnan(own[..., 0]).sum()) for own in cells.values()))


if __name__ == "__main__":
    main()
