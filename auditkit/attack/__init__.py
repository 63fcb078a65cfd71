"""All of the attack. An audit enters through `attacker.Attacker`, and TextAttack's users through `XAIFooler`.

Importing this package tames TextAttack's own import, and leaves it until something needs it.
"""

from typing import TYPE_CHECKING, Any

from auditkit.attack.startup import tame_textattack

if TYPE_CHECKING:
    from auditkit.attack.recipe import XAIFooler

__all__ = ["XAIFooler"]

tame_textattack()


def __getattr__(name: str) -> Any:
    if name != "XAIFooler":
        raise AttributeError(f"module 'auditkit.attack' has no attribute {name!r}")
    from auditkit.attack.recipe import XAIFooler

    return XAIFooler
