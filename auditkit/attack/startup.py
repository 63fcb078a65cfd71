"""TextAttack's import, without its side effects.

Left alone, it tries six downloads, crashes where NLTK's stop words are missing, disables every logger that exists,
and moves the Hugging Face cache if TA_CACHE_DIR is set. It also takes seconds, so it is tamed by an import hook and
costs nothing until someone imports it.
"""

import logging
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType, SimpleNamespace


def tame_textattack() -> None:
    sys.meta_path.insert(0, _Finder())


class _Finder:
    def find_spec(self, name: str, _path: object = None, _target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name) if name == "textattack" else None
        if spec and spec.origin:
            spec.loader = _Loader(name, spec.origin)
        return spec


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        with _without_side_effects():
            super().exec_module(module)


@contextmanager
def _without_side_effects() -> Iterator[None]:
    from unittest.mock import patch

    from auditkit.nltk_data import has_stop_words, stand_in_stop_words

    # Before TextAttack can point these two at another cache.
    import_module("datasets")
    import_module("transformers")
    cache = Path(os.environ.get("TA_CACHE_DIR", "~/.cache/textattack")).expanduser()
    marker = cache / "post_install_check_3"
    had_downloaded = marker.exists()
    with ExitStack() as stack:
        stack.enter_context(patch.dict(os.environ))
        stack.enter_context(patch("nltk.download"))
        stack.enter_context(patch("logging.config.dictConfig"))
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        if not has_stop_words():
            # Read only by the default constraints of TextAttack's augmenters.
            corpus = SimpleNamespace(words=lambda _language: stand_in_stop_words())
            stack.enter_context(patch.dict(vars(import_module("nltk.corpus")), stopwords=corpus))
        yield
    if not had_downloaded:
        # The downloads were not made, so TextAttack used on its own should still try them.
        marker.unlink(missing_ok=True)
    logging.getLogger("jieba").setLevel(logging.WARNING)
