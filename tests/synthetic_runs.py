"""Seeded run folders, made without a model: an additive score over words, and explainers that see it through noise."""

import random
from dataclasses import dataclass
from importlib.metadata import version

import numpy as np

from auditkit.document import Document
from auditkit.reasons import NOTHING_TO_TRY
from auditkit.records.folder import RunData, as_line
from auditkit.records.schema import (
    Attack,
    Bounds,
    DataInfo,
    Faithfulness,
    ModelInfo,
    Passes,
    RankedUnit,
    Record,
    RunInfo,
    Scores,
    Swap,
    TopWords,
    WordEffect,
)
from auditkit.settings.resolve import merge

WORDS = (  # noqa: SIM905
    "film plot actors music scenery ending dialogue pacing camera costumes director script humour finale sequel "
    "brilliant tedious charming clumsy gripping bland witty hollow moving noisy elegant forgettable bold stale "
    "really rather quite somewhat truly seemed felt looked became stayed although because while despite throughout"
).split()
SUBSTITUTES = ["picture", "storyline", "fairly", "appeared", "whilst"]


@dataclass(frozen=True)
class Quality:
    """The noise on the true weights, and the mean and spread of the fresh-seed RBO."""

    noise: float
    rbo: float
    spread: float = 0.06


GOOD, MIDDLING, RANDOM = Quality(0.2, 0.9), Quality(1.2, 0.7, 0.12), Quality(1000, 0.25)
EXPLAINERS = {"good": GOOD, "middling": MIDDLING, "noise": RANDOM}


def make_run(documents=40, explainers=None, *, seed=0, words=(8, 24), texts=None, settings=None, regression=False):
    explainers = explainers or EXPLAINERS
    rng = random.Random(0)
    texts = texts or [" ".join(rng.choices(WORDS, k=rng.randint(*words))) for _ in range(documents)]
    info = RunInfo(
        created="2026-01-15T09:30:00+00:00",
        command="auditkit audit --dataset reviews.csv --preset standard",
        settings={
            "preset": "standard",
            "seed": seed,
            "attack": {"method": "xaifooler", "success_rbo": 0.5},
            "data": {"group_column": "channel"},
            "verdict": {},
            **(settings or {}),
        },
        explainers=list(explainers),
        model=ModelInfo(
            name="additive-model",
            sha256="ab" * 32,
            classes=["score"] if regression else ["negative", "positive"],
            regression=regression,
            device="cpu",
            deterministic=True,
            corruptions=["mask", "delete"],
            verdict_corruption="mask",
        ),
        data=DataInfo(
            name="reviews.csv",
            sha256="cd" * 32,
            rows=len(texts) + 7,
            chosen=len(texts),
            left_out={"too long": 7},
            description=f"{len(texts)} of the {len(texts) + 7} rows of reviews.csv, in their own order.",
        ),
        rows=list(range(len(texts))),
        classes_to_cover=[] if regression else [0, 1],
        resources={"synonyms": "wordnet"},
        versions={"auditkit": version("auditkit")},
        notices=[],
    )
    records = [
        make_record(row, text, name, quality, seed, regression)
        for row, text in enumerate(texts)
        for name, quality in explainers.items()
    ]
    return RunData(info, records)


def make_record(row, text, name="good", quality=GOOD, seed=0, regression=False):
    document = Document.of(text)
    model, rng = random.Random(document.text), random.Random(f"{seed} {name} {document.text}")
    true = np.array([model.gauss(0.3, 1) for _ in document.units])
    true *= 0.6 / np.abs(true).sum()
    seen = true + np.abs(true).mean() * np.array([rng.gauss(0, quality.noise) for _ in true])
    order = np.argsort(-seen, kind="stable")
    start = -0.0 if regression else model.uniform(0.65, 0.8)
    judged = _faithfulness(start, true[order], regression)
    prediction = None if regression else model.randint(0, 1)
    ceiling = _faithfulness(start, np.sort(true)[::-1], regression).srg
    attack, top = _attack(document, order, quality, rng), _top_words(document, seen, true)
    return Record(
        row=row,
        explainer=name,
        status="ok",
        text=document.text,
        boundary=document.boundary,
        group=model.choice(["web", "email", "phone"]),
        label=None if regression else prediction if model.random() < 0.8 else 1 - prediction,
        prediction=prediction,
        target=prediction,
        probability=3.5 if regression else start,
        explanation=[RankedUnit(**document.units[i]._asdict(), weight=seen[i]) for i in order],
        faithfulness={"mask": judged, "delete": _faithfulness(start, 0.8 * true[order], regression)},
        bounds=Bounds(
            floor=0,
            floor_curve=np.linspace(start, start - true.sum(), len(true) + 1).tolist(),
            ceiling=ceiling,
            exact=len(true) <= 10,
        ),
        attack=attack,
        floor_rbo=attack.floor_rbo,
        units=len(true),
        shown_words=len({word.casefold() for word in document.words}),
        untied_srg=judged.srg,
        ceiling=ceiling,
        top_words=top,
        scores=Scores(
            faithfulness=round(judged.srg / ceiling, 4) if ceiling else None,
            top_words=round(top.score, 4) if ceiling else None,
            stability=round(attack.fresh_rbo, 4),
        ),
        cost=500,
        passes=Passes(explain=500, faithfulness=2 * len(true), attack=2000),
        seconds={"explain": 0.5, "attack": 2.0},
    )


def _top_words(document, seen, true):
    shown, best = (np.argsort(-np.abs(each), kind="stable")[:5] for each in (seen, true))
    discounts = 0.5 ** np.arange(len(shown))
    score = discounts @ (np.sign(seen) * true)[shown] / (discounts @ np.abs(true[best]))
    words = [WordEffect(text=unit.text, weight=seen[at], effect=true[at]) for at, unit in enumerate(document.units)]
    return TopWords(score=score, shown=[words[at] for at in shown], strongest=[words[at] for at in best])


def _faithfulness(start, drops, regression):
    mif, lif = (start - np.concatenate([[0], np.cumsum(way)]) for way in (drops, drops[::-1]))
    n = len(drops)
    areas = [float(np.trapezoid(curve, dx=1 / n)) for curve in (mif, lif)]
    flips = np.flatnonzero(mif < 0.5)
    return Faithfulness(
        srg=areas[1] - areas[0],
        mif=areas[0],
        lif=areas[1],
        **{f"p{k}": mif[-(-n * k // 100)] for k in (10, 20, 30)},
        cfc=None if regression else int(flips[0]) if len(flips) else n,
        flipped=None if regression else bool(len(flips)),
        in_sample=False,
        mif_curve=mif.tolist(),
        lif_curve=lif.tolist(),
    )


def _attack(document, order, quality, rng):
    def rbo(shift=0.0):
        return min(1.0, max(0.0, rng.gauss(quality.rbo + shift, quality.spread)))

    positions = sorted(order[len(order) // 2 + 1 :][: rng.randint(0, 3)])
    swaps, perturbed = [], document
    for position, word in zip(positions, rng.sample(SUBSTITUTES, 3), strict=False):
        unit = document.units[position]
        swaps.append(Swap(start=unit.start, end=unit.end, original=unit.text, substitute=word))
        perturbed = perturbed.replace(position, word)
    before = list(dict.fromkeys(document.units[i].text.casefold() for i in order))
    after = sorted(before, key=lambda word: before.index(word) + rng.gauss(0, 8 * (1 - quality.rbo)) * bool(swaps))
    searched = rbo(-0.05) if swaps else 1.0
    return Attack(
        perturbed_text=perturbed.text,
        swaps=swaps,
        budget=3,
        tried=(tried := rng.randint(3, 20)),
        tried_by_kind={"synonyms": tried},
        k=3,
        p=0.75,
        rbo=searched,
        abs=sum(abs(rank - after.index(word)) for rank, word in enumerate(before[:3])),
        rc=1 - searched,
        ins=len({*before[:3]} & {*after[:3]}) / 3,
        success=searched <= 0.5,
        ranking_before=before,
        ranking_after=after,
        fresh_rbo=rbo(),
        paired_rbo=rbo(0.04),
        floor_rbo=rbo(0.05),
        occlusion_rbo=rng.uniform(0.85, 1),
        probability_change=rng.uniform(-0.03, 0.03),
        sim=0.96 if swaps else 1.0,
        sim_angular=0.91 if swaps else 1.0,
        ppl=rng.uniform(90, 140),
        original_ppl=rng.uniform(80, 120),
    )


def changed(value, **fields):
    return value.model_copy(update=fields)


def with_info(run, **fields):
    return RunData(changed(run.info, **fields), run.records)


def with_records(run, change, where=lambda record: True):
    return RunData(run.info, [change(record) if where(record) else record for record in run.records])


def with_attacks(run, where=lambda record: True, **fields):
    return with_records(run, lambda record: changed(record, attack=changed(record.attack, **fields)), where)


def with_scores(run, where=lambda record: True, **scores):
    return with_records(run, lambda record: changed(record, scores=changed(record.scores, **scores)), where)


def with_settings(run, **sections):
    return with_info(run, settings=merge(run.info.settings, sections))


def lost(record, status="error", reason="RuntimeError: out of memory"):
    return Record(row=record.row, explainer=record.explainer, status=status, reason=reason, text=record.text)


def untested(record):
    return changed(record, attack=None, attack_reason=NOTHING_TO_TRY, attack_reason_code=NOTHING_TO_TRY.code)


def save(run, folder):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "run.json").write_text(run.info.model_dump_json(indent=2) + "\n", encoding="utf-8")
    (folder / "records.jsonl").write_bytes(b"".join(map(as_line, run.records)))
    return folder
