"""The values that keep an earlier release's behaviour, for each setting that is newer or has a new default.

A run that lacks one of these keys was made as if it had this value. A run that is resumed takes each of these keys
from its own record, unless the user sets it.
"""

from typing import Any

FORMER_DEFAULTS: dict[str, Any] = {
    "verdict.rules": 1,
    # Early runs of format 1 recorded 0.35 as this default, and resume with it.
    "verdict.max_untested": 0.25,
    "verdict.until_settled": False,
    "faithfulness.full_ceilings": None,
    "faithfulness.long_text": None,
    "attack.synonyms": "wordnet",
    "attack.edits": ["synonyms"],
    "attack.language": "en",
    "attack.keep_class_names": False,
    "attack.keep_substitutes_out": True,
    "attack.blame": False,
    "attack.screening": "refit",
    "attack.noise_check": "seeds",
    "attack.redraw": False,
}
