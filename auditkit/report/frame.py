"""A run's records as a table."""

from typing import Any

import pandas as pd

from auditkit.records.folder import RunData
from auditkit.records.schema import Record
from auditkit.report.rankings import LISTED, top_units
from auditkit.verdict.scores import ScoredRun, class_name, predicted_name

_LEADING = ["row", "explainer", "status", "reason", "text", "group", "label", "prediction", "target", "probability"]
_JUDGED = ["faithfulness", "top_words_score", "stability", "srg", "ceiling"]
_NESTED = {"ranking_before", "ranking_after", "tried_by_kind", "least_alike", "backed_swaps"}


def records_frame(run: RunData) -> pd.DataFrame:
    """One flat row per document and explainer. `top_words` lists words, and `top_words_score` judges them."""
    scored = ScoredRun(run)
    rows = [flat_record(scored, record) for record in scored.in_order]
    columns = dict.fromkeys([*_LEADING, *_JUDGED, *(column for row in rows for column in row)])
    return pd.DataFrame(rows, columns=list(columns)).astype(dict.fromkeys(["probability", *_JUDGED], "float64"))


def flat_record(scored: ScoredRun, record: Record) -> dict[str, Any]:
    """The record's row of the frame. It lacks the columns of the corruptions and the attack that were not measured."""
    row = record.model_dump(
        include={*_LEADING, "truncated", "length_in_tokens", "attack_reason", "language", "floor_rbo", "claim"}
    )
    row |= {key: class_name(scored.info.model, row[key]) for key in ("label", "target")}
    judged = record.faithfulness.get(scored.info.model.verdict_corruption)
    row |= {
        "prediction": predicted_name(scored.info.model, record),
        "faithfulness": record.scores.faithfulness,
        "stability": record.scores.stability,
        "top_words_score": record.scores.top_words,
        "srg": judged.srg if judged and record.untied_srg is None else record.untied_srg,
        "ceiling": record.ceiling,
        "units": record.units,
        "top_words": " ".join(unit.text for unit in top_units(record)[:LISTED]),
        "flags": " ".join(record.flags),
    }
    for corruption, measured in record.faithfulness.items():
        scalars = measured.model_dump(exclude={"mif_curve", "lif_curve"})
        row |= {f"{key}_{corruption}": value for key, value in scalars.items()}
    if record.plausibility:
        row |= record.plausibility.model_dump()
    if record.attack:
        row |= record.attack.model_dump(exclude=_NESTED)
        row |= {f"tried_{kind}": tried for kind, tried in record.attack.tried_by_kind.items()}
        row["swaps"] = len(record.attack.swaps)
    row |= {f"passes_{purpose}": passes for purpose, passes in record.passes}
    return row | {"seconds": sum(record.seconds.values())}
