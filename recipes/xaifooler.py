"""XAIFooler against LIME, for the `textattack` command.

    auditkit setup
    textattack attack --attack-from-file recipes/xaifooler.py --model-from-huggingface MODEL --dataset-from-file DATA.py

To attack another explainer or change a setting, copy this file and give `build` its arguments.
"""

import atexit
from typing import Any

from auditkit.attack import XAIFooler


def attack(model_wrapper: Any) -> Any:
    recipe = XAIFooler.build(model_wrapper, explainer="lime")
    # The command's last table is worded for attacks on predictions, so this goes below it.
    atexit.register(print, recipe.goal_function.meaning)
    return recipe
