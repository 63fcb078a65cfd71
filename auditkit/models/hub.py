"""Where a named network's files are: in a folder, in the cache or on the hub."""

import re
from pathlib import Path
from typing import NamedTuple

from huggingface_hub import model_info, snapshot_download
from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError

from auditkit.errors import InputError

_CONFIGS = ("config.json", "adapter_config.json", "modules.json")
# How long the hub may take to list a network's files, with and without a copy in the cache.
_BRIEFLY, _PATIENTLY = 3, 30


class Place(NamedTuple):
    # What from_pretrained is given.
    name: str
    files: set[str]
    notices: tuple[str, ...] = ()


def locate(name: str) -> Place:
    """Finds a folder or a hub id. That means the hub's latest, so the cache serves only if the hub does not answer."""
    if Path(name).is_dir():
        return Place(name, {file.name for file in Path(name).iterdir()})
    cached = _cached(name)
    try:
        files = model_info(name, timeout=_BRIEFLY if cached else _PATIENTLY).siblings or ()
        return Place(name, {file.rfilename for file in files})
    except OSError as error:
        if cached:
            notice = f"The hub did not answer for {name}, so the cached revision {cached.name[:12]} was loaded."
            return locate(str(cached))._replace(notices=(notice,))
        # A mirror may serve files and no lists. If the model is missing, the download says so.
        if isinstance(error, HfHubHTTPError):
            return Place(name, set())
        raise


def locate_model(name: str) -> Place:
    """Finds the audited model, or says in one message why it is none."""
    path = Path(name).expanduser()
    if path.is_file():
        raise InputError(f"{name} is a file. Give a model's folder, a .joblib or .pkl file, or file.py:name.")
    if path.is_dir() and not any((path / file).is_file() for file in _CONFIGS):
        raise InputError(f"{name} has no config.json, so it is no folder written by save_pretrained.")
    if not path.exists() and (path.is_absolute() or name.startswith(".") or len(path.parts) > 2):
        raise InputError(f"The model folder {name} does not exist.")
    return locate(str(path) if path.is_dir() else name)


def fetch(name: str, expected: str = "config.json") -> str:
    """Gives a helper network's folder. A cached one that has the `expected` file is taken without asking the hub."""
    if Path(name).expanduser().is_absolute() or name.startswith("."):
        return str(Path(name).expanduser().resolve(strict=True))
    cached = None if Path(name).is_dir() else _cached(name)
    place = locate(str(cached) if cached and (cached / expected).is_file() else name)
    if Path(place.name).is_dir():
        return place.name
    # Each module of a sentence encoder has a folder, and may have its weights in either format.
    older = [file for file in place.files if Path(file).name == "pytorch_model.bin"]
    older = [file for file in older if file.replace("pytorch_model.bin", "model.safetensors") not in place.files]
    wanted = ["*.json", "*.txt", "*.safetensors", "*.model", *older]
    return snapshot_download(name, allow_patterns=wanted, ignore_patterns=["onnx/*", "openvino/*"])


def _cached(name: str) -> Path | None:
    """Gives the cached folder, unless it lacks its weights or its tokenizer, as a download that was cut off may."""
    try:
        folder = Path(snapshot_download(name, local_files_only=True))
    except LocalEntryNotFoundError:
        return None
    files = " ".join(file.name for file in folder.iterdir())
    has_weights = re.search(r"model(-\d+-of-\d+)?\.(safetensors|bin)( |$)", files)
    has_tokenizer = re.search(r"tokenizer\.json|vocab\.|\.model|adapter_config", files)
    return folder if has_weights and has_tokenizer else None
