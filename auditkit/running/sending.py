"""What a worker is sent beside the settings: the caller's objects and, on a cluster, files."""

import site
import sys
from contextlib import ExitStack
from dataclasses import replace
from importlib.machinery import PathFinder
from os.path import relpath
from pathlib import Path

import cloudpickle

from auditkit.auditing.request import Objects
from auditkit.errors import InputError, refusing
from auditkit.plugins import is_file_reference, load_reference, referenced_file
from auditkit.settings.audit import Settings

_INSTALLED = (sys.prefix, sys.base_prefix, site.getusersitepackages(), str(Path(__file__).parents[1]))


def pickled(objects: Objects, *, remote: bool) -> bytes:
    """The objects without the table. An object's module is pickled with it if a worker could not import that."""
    given = [objects.model, objects.attack, *objects.explainers.values()]
    names = {getattr(each, "__module__", None) or "" for each in given} - cloudpickle.list_registry_pickle_by_value()
    with ExitStack() as stack:
        for name in names & _users_modules().keys():
            if remote or not PathFinder.find_spec(name.partition(".")[0]):
                cloudpickle.register_pickle_by_value(sys.modules[name])
                stack.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        advice = "Name it as file.py:name, so that each worker makes its own, or do without workers."
        with refusing("The model, an explainer or the attack cannot be sent to a worker", advice):
            return cloudpickle.dumps(replace(objects, table=None))


def paths_to_send(settings: Settings) -> tuple[dict[str, str], set[Path]]:
    """Gives the path for each name in the settings that is one, and the files to send.

    Both are relative to the working directory, of which each node makes a copy.
    """
    model, attack = settings.model.name or "", settings.attack
    paths, files = {}, []
    for name in filter(is_file_reference, [model, attack.method, *settings.explainers]):
        load_reference(name)
        file = referenced_file(name).resolve()
        paths[name] = f"{relpath(file)}:{name.rpartition(':')[2]}"
        # With a plug-in go the modules in its folder that are imported once it is loaded.
        files += [file, *(path for path in _users_modules().values() if path.is_relative_to(file.parent))]
    resources = attack.possible_paths().values() if attack.traits.edits else ()
    for name in filter(None, [model, *resources]):
        place = Path(name).expanduser()
        if place.exists():
            paths[name] = relpath(place)
            # A model's subfolders are left out, since they hold a trainer's large checkpoints.
            files += _files_in(place, "*" if name == model else "**/*")
    for name in settings.run.files:
        if not Path(name).expanduser().exists():
            raise InputError(f"run.files names {name}, which does not exist.")
        files += _files_in(Path(name).expanduser(), "**/*")
    return paths, {Path(relpath(file)) for file in files}


def _files_in(place: Path, pattern: str) -> list[Path]:
    """The file itself, or the folder's files that are not hidden."""
    shown = [path for path in place.glob(pattern) if "/." not in f"/{path.relative_to(place)}"]
    return [path for path in (place, *shown) if path.is_file()]


def _users_modules() -> dict[str, Path]:
    """The source file of each imported module that is the user's, and not an installed one."""
    found = {}
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__")
        path = Path(file if isinstance(file, str) else "")
        if path.is_absolute() and not any(map(path.is_relative_to, _INSTALLED)) and path.is_file():
            found[name] = path
    return found
