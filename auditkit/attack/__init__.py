"""All of the attack. An audit enters through `attacker.Attacker`, and TextAttack's users through `XAIFooler`.

Importing this package tames TextAttack's own import, and leaves it until something needs it.
"""

import sys
from typing import TYPE_CHECKING, Any

from auditkit.attack.startup import TextAttackFinder

if TYPE_CHECKING:
    from auditkit.attack.recipe import XAIFooler

__all__ = ["XAIFooler"]

sys.meta_path.insert(0, TextAttackFinder())


def __getattr__(name: str) -> Any:
    if name != "XAIFooler":
        raise AttributeError(f"module 'auditkit.attack' has no attribute {name!r}")
    from auditkit.attack.recipe import XAIFooler

    return XAIFooler
