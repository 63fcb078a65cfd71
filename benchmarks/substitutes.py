"""What people think of the substitutes: Swords' dev split, cross-validated, beside `attack.synonyms=wordnet`.

python -m benchmarks.substitutes DATA_DIR

Each target is judged by what `auditkit.edits` offers for it in its sentence. To save time, no other word is read.
"""

import argparse
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any
from unittest.mock import patch

from sklearn.model_selection import GroupKFold

from auditkit.attack.candidates import editor_for
from auditkit.attack.perturb.contextual import WEIGHTS
from auditkit.settings.resolve import merge, resolve
from benchmarks.inputs import Figures
from benchmarks.swords import Target, read_targets
from scripts.fit_substitutes import Examples, collect, default_source, fit

_FOLDS = 5
# For one target, each offer's approval; None where nobody judged it.
Approvals = list[float | None]


def approvals(target: Target, settings: Mapping[str, Any]) -> Approvals:
    editor = editor_for(resolve(merge({"attack.edits": "synonyms", "model.device": "cpu"}, settings)))
    edits = editor.candidates(target.sentence, [] if target.position is None else [target.position])
    return [target.approval_of(edit.substitute) for edit in edits]


def cross_validated(targets: Sequence[Target], examples: Examples, settings: Mapping[str, Any]) -> list[Approvals]:
    """Targets that share a sentence share a fold."""
    found = []
    for _, held_out in GroupKFold(_FOLDS).split(targets, groups=[target.sentence.text for target in targets]):
        with patch.dict(WEIGHTS, fit(examples, held_out.tolist())):
            found += [approvals(targets[index], settings) for index in held_out]
    return found


def figures(offers: Sequence[Approvals]) -> Figures:
    """A substitute is acceptable if over half of its judges would use it, and conceivable if any would."""
    judged = [approval for found in offers for approval in found if approval is not None]
    shares = {
        "targets with an acceptable offer": fmean(any((each or 0) > 0.5 for each in found) for found in offers),
        "acceptable": fmean(approval > 0.5 for approval in judged),
        "conceivable": fmean(approval > 0 for approval in judged),
    }
    counts = {"targets": len(offers), "offers": sum(map(len, offers)), "judged": len(judged)}
    return counts | {name: round(share, 3) for name, share in shares.items()}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.substitutes", description=__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("--also", type=float, nargs="*", default=[], help="Other values of attack.min_confidence.")
    arguments = parser.parse_args()
    data_dir = arguments.data_dir
    targets = read_targets(data_dir / "swords/dev.json.gz")
    print(
        json.dumps({"wordnet": figures([approvals(target, {"attack.synonyms": "wordnet"}) for target in targets])}),
        flush=True,
    )
    examples = collect(default_source(), targets, data_dir)
    arms: dict[str, dict[str, float]] = {"default": {}}
    arms |= {f"min_confidence {value}": {"attack.min_confidence": value} for value in arguments.also}
    for name, settings in arms.items():
        print(json.dumps({name: figures(cross_validated(targets, examples, settings))}), flush=True)


if __name__ == "__main__":
    main()
