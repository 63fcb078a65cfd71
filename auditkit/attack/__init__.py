"""All of the attack. An audit enters through `attacker.Attacker`, and TextAttack's users through `XAIFooler`.

Importing this package lets TextAttack be imported without its side effects. Left alone, that import tries six
downloads, crashes where NLTK's stop words are missing, disables every logger that exists, and moves the Hugging Face
cache if TA_CACHE_DIR is set. It also takes seconds, so a hook waits until someone else imports it.
"""

import logging
import os
import sys
import warnings
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from auditkit.attack.recipe import XAIFooler

__all__ = ["XAIFooler"]


class _QuietLoader(SourceFileLoader):
    @classmethod
    def find_spec(cls, name: str, _path: object = None, _target: object = None) -> ModuleSpec | None:
        """Find TextAttack where Python would, and become its loader."""
        spec = PathFinder.find_spec(name) if name == "textattack" else None
        if spec and spec.origin:
            spec.loader = cls(name, spec.origin)
        return spec

    def exec_module(self, module: ModuleType) -> None:
        from unittest.mock import patch

        from auditkit.nltk_data import STAND_IN_STOP_WORDS, has_stop_words

        # These two read the place of their cache on import, so they come before TextAttack can change it.
        import_module("datasets")
        import_module("transformers")
        # TextAttack writes this file once it has made its downloads.
        marker = Path(os.environ.get("TA_CACHE_DIR", "~/.cache/textattack"), "post_install_check_3").expanduser()
        had_downloaded = marker.exists()
        # Only the default constraints of TextAttack's augmenters read the stop words.
        stand_in = SimpleNamespace(words=lambda _language: STAND_IN_STOP_WORDS)
        missing_corpora = {} if has_stop_words() else {"stopwords": stand_in}
        with (
            patch.dict(os.environ),
            patch("nltk.download"),
            patch("logging.config.dictConfig"),
            patch.dict(vars(import_module("nltk.corpus")), missing_corpora),
            warnings.catch_warnings(action="ignore"),
        ):
            super().exec_module(module)
        if not had_downloaded:
            # The downloads were not made, so TextAttack used on its own should still try them.
            marker.unlink(missing_ok=True)
        logging.getLogger("jieba").setLevel(logging.WARNING)


sys.meta_path.insert(0, _QuietLoader)


def __getattr__(name: str) -> Any:
    if name != "XAIFooler":
        raise AttributeError(f"module 'auditkit.attack' has no attribute {name!r}")
    from auditkit.attack.recipe import XAIFooler

    return XAIFooler
