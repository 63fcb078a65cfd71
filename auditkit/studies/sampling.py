"""XAIFooler, Section 3: an explainer explains the same documents again with other sample counts and seeds."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from rich.console import Console

from auditkit import reasons
from auditkit.attack.perturb.variant import Variant
from auditkit.attack.rankings import Ranker
from auditkit.auditing.plan import Plan, make_plan
from auditkit.auditing.request import Objects, make_request
from auditkit.data import Row
from auditkit.errors import InputError, Skip, describe
from auditkit.explainers.answers import explain
from auditkit.explainers.base import Explainer, Explanation
from auditkit.explainers.task import Task
from auditkit.metrics.similarity import persistence, rbo
from auditkit.progress import show_progress
from auditkit.records.files import write_files
from auditkit.records.folder import check_unused
from auditkit.report.terminal import plain
from auditkit.running.resume import setting_changes
from auditkit.seeds import derive_seed
from auditkit.settings.audit import Settings
from auditkit.settings.methods import NO_ATTACK
from auditkit.settings.resolve import merge
from auditkit.settings.samples import SampleSettings
from auditkit.studies.agreement import STUDY_FILE, Agreement, Study, read_study
from auditkit.studies.sample_count import with_samples


def run_study(choices: Mapping[str, Any], study: SampleSettings, folder: Path, console: Console) -> Study:
    """Measures each chosen document, and gives the study. It is saved in `folder`, and continued from there."""
    earlier = read_study(folder) if (folder / STUDY_FILE).is_file() else None
    request = make_request(merge({"verdict.until_settled": False}, choices, {"attack.method": NO_ATTACK}), Objects())
    name = request.settings.explainers[0]
    explainers = {n: with_samples(request.settings, study.argument, n) for n in (*study.counts, study.reference)}
    objects = replace(request.objects, explainers={name: explainers[study.reference]})
    plan = make_plan(replace(request, objects=objects), evenly=False)
    found = Study(
        **plan.info.model_dump(include={"settings", "model", "data"}),
        asked=study,
        explainer=name,
        explainer_sha256=plan.info.explainer_sha256[0],
        agreements=earlier.agreements if earlier else [],
    )
    if earlier:
        _check_same_study(folder, earlier, found, request.settings)
    else:
        check_unused(folder)
    write_files(folder, {STUDY_FILE: found.model_dump_json(indent=2)})
    done = {each.row for each in found.agreements}
    left = [row for row in plan.selection.rows if row.index not in done]
    if left:
        samples = len(left) * (study.seeds * sum(study.counts) + study.reference)
        notices = [plain(notice, "yellow") for notice in plan.info.notices]
        console.print(*notices, plain(f"{len(left):,} documents to go: {samples:,} samples in all."), sep="\n")
    with show_progress(len(left), console, label="Sampling") as advance:
        for row in left:
            try:
                found.agreements.append(_measure(row, plan, explainers, study))
            except Exception as error:
                reason = str(error) if isinstance(error, Skip) else describe(error)
                found.agreements.append(Agreement(row=row.index, reason=reason))
            plan.auditor.gate.caller.check()
            write_files(folder, {STUDY_FILE: found.model_dump_json(indent=2)})
            advance()
    return found


def _check_same_study(folder: Path, earlier: Study, info: Study, settings: Settings) -> None:
    # The wanted agreement may change, since it is applied only when the measurements are read.
    old, new = (
        (each.asked.model_dump(exclude={"agreement"}), each.explainer, each.model.sha256, each.data.sha256)
        for each in (earlier, info)
    )
    if old != new or setting_changes(earlier.settings, settings):
        raise InputError(f"{folder} holds a study with other settings, data or weights. Choose another --out.")
    if earlier.explainer_sha256 not in (None, info.explainer_sha256):
        raise InputError(f"The file of {info.explainer} has changed since {folder} was begun. Choose another --out.")
    if len(earlier.agreements) > info.data.chosen:
        raise InputError(f"{folder} holds {len(earlier.agreements)} documents already. Raise --limit, or change --out.")


def _measure(row: Row, plan: Plan, explainers: Mapping[int, Explainer], study: SampleSettings) -> Agreement:
    """Explains the row with each count and seed, and compares the rankings as the attack would."""
    settings, attack, task = plan.settings, plan.settings.attack, plan.auditor.prepare(row, {})
    words = sum(unit.is_word for unit in task.units)
    if words < 2:
        raise Skip(reasons.TOO_SHORT)

    def seeded(samples: int, draw: int | str) -> Task:
        return task.seeded(derive_seed(settings.seed, task.text, settings.explainers[0], "samples", samples, draw))

    reference_task = seeded(study.reference, "reference")
    reference = explain(explainers[study.reference], reference_task)
    answers = {n: [explain(explainers[n], seeded(n, seed)) for seed in range(study.seeds)] for n in study.counts}
    other = next((n for n in study.counts if n != study.reference), None)
    # Another count with the reference's seed shows whether the user's argument has any effect.
    recounted = explain(explainers[other], reference_task) if study.argument and other else None
    ranker, text = Ranker(as_paper=attack.rankings == "paper"), Variant.unedited(task.document)
    best = ranker.rank(text, reference)
    rankings = {n: [ranker.rank(text, each) for each in own] for n, own in answers.items()}
    p = attack.p if attack.mass is None else persistence(attack.k or min(5, max(1, words // 3)), attack.mass)
    return Agreement(
        row=row.index,
        words=words,
        with_reference={n: fmean(rbo(best, each, p) for each in own) for n, own in rankings.items()},
        between_seeds={n: fmean(rbo(*pair, p) for pair in combinations(own, 2)) for n, own in rankings.items()},
        seed_matters=any(_differ(*own[:2]) for own in answers.values()) if study.argument else None,
        count_matters=None if recounted is None else _differ(reference, recounted),
    )


def _differ(one: Explanation, other: Explanation) -> bool:
    return not np.array_equal(one.weights, other.weights) or not np.array_equal(one.order, other.order)
