"""Users' own objects, named as `file.py:name`."""

import hashlib
import importlib.util
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from auditkit.errors import InputError, describe, unknown


def is_url(name: str) -> bool:
    return name.lower().startswith(("http://", "https://"))


def is_file_reference(name: str) -> bool:
    return not is_url(name) and (name.endswith(".py") or name.rpartition(":")[0].endswith(".py"))


def is_pickle(name: str) -> bool:
    return name.lower().removesuffix(".gz").endswith((".joblib", ".pkl", ".pickle"))


def referenced_file(reference: str) -> Path:
    file, _, name = reference.rpartition(":")
    if reference.endswith(".py") or not name:
        raise InputError(f"Name the object in that file too, as in {reference.rstrip(':')}:name.")
    path = Path(file).expanduser()
    if not path.is_file():
        raise InputError(f"The file {file} does not exist.")
    return path


def load_reference(reference: str) -> Any:
    path, name = referenced_file(reference), reference.rpartition(":")[2]
    module = _import_file(path.resolve())
    if not hasattr(module, name):
        raise unknown(f"name in {path}:", name, [known for known in vars(module) if not known.startswith("_")])
    return getattr(module, name)


def _import_file(path: Path) -> ModuleType:
    """Run a file once for as long as it is unchanged, so that a model and an explainer in it share their state."""
    name = "auditkit_plugin_" + hashlib.sha256(bytes(path) + path.read_bytes()).hexdigest()[:16]
    if name in sys.modules:
        return sys.modules[name]
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    # As for a script, the modules beside it can be imported.
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    try:
        # Not through the loader, whose cached bytecode misses an edit made within a second.
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        del sys.modules[name]
        raise InputError(f"{path.name} failed while it was loaded: {describe(error)}") from error
    return module
