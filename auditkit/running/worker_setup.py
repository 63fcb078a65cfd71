"""What a worker needs to build the same auditor: the settings, the caller's objects and, on a cluster, files."""

import os
import site
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from auditkit.auditing.request import Objects, Request
from auditkit.errors import InputError, describe
from auditkit.plugins import is_file_reference, load_reference, referenced_file
from auditkit.settings.audit import Settings

_INSTALLED = (sys.prefix, sys.base_prefix, site.getusersitepackages(), Path(__file__).parents[1])


@dataclass(frozen=True)
class WorkerSetup:
    settings: Settings
    # `Objects`, kept pickled until `Worker.load`, which can report a failure to unpickle them.
    objects: bytes
    pairs: bool
    # What the model must hash to.
    sha256: str
    # For a cluster: each name in the settings that is a path, made absolute.
    paths: dict[str, str]


def make_setup(request: Request, sha256: str) -> WorkerSetup:
    settings, remote = request.settings, request.settings.run.ray is not None
    paths = {name: _absolute(name) for name in _paths(settings)} if remote else {}
    return WorkerSetup(settings, _pickled(replace(request.objects, table=None), remote), request.pairs, sha256, paths)


def path_under(root: Path, path: str | Path) -> Path:
    """Where a sent file lies on a node. It keeps its whole path, so relative paths between files still work."""
    return root.joinpath(*Path(path).parts[1:])


def files_to_send(settings: Settings) -> set[Path]:
    files: set[Path] = set()
    for name in _paths(settings):
        if is_file_reference(name):
            files.update(_with_imports(name))
        else:
            # A model's subfolders are left out, since they hold a trainer's large checkpoints.
            files.update(_files_in(Path(_absolute(name)), "*" if name == settings.model.name else "**/*"))
    for name in settings.run.files:
        if not Path(name).expanduser().exists():
            raise InputError(f"run.files names {name}, which does not exist.")
        files.update(_files_in(Path(_absolute(name)), "**/*"))
    return files


def _paths(settings: Settings) -> list[str]:
    attack = settings.attack
    loaded = [settings.model.name or ""]
    if attack.traits.edits:
        loaded += attack.possible_paths().values()
    plugins = filter(is_file_reference, [*settings.explainers, attack.method, loaded[0]])
    return [*plugins, *(name for name in loaded if name and Path(name).expanduser().exists())]


def _absolute(name: str) -> str:
    if is_file_reference(name):
        return f"{referenced_file(name).resolve()}:{name.rpartition(':')[2]}"
    # Not resolve(): the user's code opens a symbolic link by the link's name.
    return os.path.normpath(Path(name).expanduser().absolute())


def _files_in(place: Path, pattern: str) -> Iterator[Path]:
    if place.is_file():
        yield place
    for path in place.glob(pattern):
        if path.is_file() and not any(part.startswith(".") for part in path.relative_to(place).parts):
            yield path


def _with_imports(reference: str) -> list[Path]:
    """A plug-in's file, and the modules in its folder that are imported once it is loaded."""
    load_reference(reference)
    file = referenced_file(reference).resolve()
    own = filter(None, map(_own_file, list(sys.modules.values())))
    return [file, *(path for path in own if path.is_relative_to(file.parent))]


def _own_file(module: ModuleType | None) -> Path | None:
    """The source of a module that is the user's, not an installed one."""
    file = getattr(module, "__dict__", {}).get("__file__")
    if not isinstance(file, str) or not Path(file).is_absolute() or not Path(file).is_file():
        return None
    return None if any(Path(file).is_relative_to(place) for place in _INSTALLED) else Path(file)


def _pickled(objects: Objects, remote: bool) -> bytes:
    """An object's module is pickled with it if a worker could not import that module."""
    given: list[Any] = [objects.model, objects.attack, *objects.explainers.values()]
    names = {getattr(each, "__module__", None) or "" for each in given} - cloudpickle.list_registry_pickle_by_value()
    with ExitStack() as stack:
        for name in names:
            if _own_file(sys.modules.get(name)) and (remote or not PathFinder.find_spec(name.partition(".")[0])):
                cloudpickle.register_pickle_by_value(sys.modules[name])
                stack.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        try:
            return cloudpickle.dumps(objects)
        except Exception as error:
            raise InputError(
                f"The model, an explainer or the attack cannot be sent to a worker ({describe(error)}). "
                "Name it as file.py:name, so that each worker makes its own, or do without workers."
            ) from error
