"""Where a named network's files are: in a folder, in the cache or on the hub. A hub that is down holds nothing up."""

import json
from pathlib import Path
from typing import NamedTuple

from huggingface_hub import model_info, snapshot_download, try_to_load_from_cache
from huggingface_hub.errors import HfHubHTTPError

from auditkit.errors import InputError, describe

_CONFIGS = ("config.json", "adapter_config.json", "modules.json")
_WEIGHTS = ("model.safetensors", "pytorch_model.bin", "adapter_model.safetensors", "adapter_model.bin")
_VOCABULARIES = ("tokenizer.json", "vocab.*", "*.model")
# How long the hub may take to answer, with and without a copy in the cache.
_BRIEFLY, _PATIENTLY = 3, 30


class Place(NamedTuple):
    # What from_pretrained is given.
    name: str
    files: set[str]
    notice: str | None = None


def fetch(name: str, expected: str = "config.json") -> str:
    """A helper network's folder. A cached one that has the `expected` file is taken without asking the hub."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        return str(folder)
    if folder.is_absolute() or name.startswith("."):
        raise FileNotFoundError("there is no such folder")
    if (cached := _cached(name)) and (cached / expected).is_file():
        return str(cached)
    try:
        files = _listed(name, _BRIEFLY if cached else _PATIENTLY)
    except OSError:
        if cached:
            return str(cached)
        raise
    # Each module of a sentence encoder has a folder, and may have its weights in either format.
    converted = {Path(file).parent for file in files if file.endswith(".safetensors")}
    older = [file for file in files if Path(file).match("pytorch_model*.bin") and Path(file).parent not in converted]
    wanted = ["*.json", "*.txt", "*.safetensors", "*.model", *older]
    return snapshot_download(name, allow_patterns=wanted, ignore_patterns=["onnx/*", "openvino/*"])


def locate(name: str) -> Place:
    """The audited model is the hub's latest, so its cached copy serves only when the hub does not answer."""
    if Path(name).is_dir():
        return _folder(Path(name))
    cached = _cached(name)
    try:
        return Place(name, set(_listed(name, _BRIEFLY if cached else _PATIENTLY)))
    except OSError as error:
        if cached:
            notice = f"The hub did not answer for {name}, so the cached revision {cached.name[:12]} was loaded."
            return _folder(cached)._replace(notice=notice)
        # A mirror may serve files and no lists. If the model is missing, transformers says so.
        if isinstance(error, HfHubHTTPError):
            return Place(name, set())
        raise


def locate_model(name: str) -> Place:
    path = Path(name).expanduser()
    if path.is_file():
        raise InputError(
            f"{name} is a file. Give a model's folder, a .joblib or .pkl file, or file.py:name for a function that "
            "loads this one."
        )
    if path.is_dir() and not any((path / file).is_file() for file in _CONFIGS):
        raise InputError(f"{name} has no config.json, so it is no folder written by save_pretrained.")
    if not path.exists() and (path.is_absolute() or name.startswith(".") or len(path.parts) > 2):
        raise InputError(f"The model folder {name} does not exist.")
    try:
        return locate(str(path) if path.is_dir() else name)
    except (OSError, ValueError) as error:
        raise unloadable(name, error) from error


def unloadable(name: str, error: Exception) -> InputError:
    return InputError(
        f"Cannot load the model {name!r}. Give a hub id that you can reach, a folder written by save_pretrained "
        f"with its tokenizer, or file.py:function. ({describe(error)})"
    )


def _folder(folder: Path) -> Place:
    return Place(str(folder), {file.name for file in folder.iterdir()})


def _listed(name: str, seconds: float) -> list[str]:
    return [file.rfilename for file in model_info(name, timeout=seconds).siblings or ()]


def _cached(name: str) -> Path | None:
    """None also for a download that was cut off, or that was of the tokenizer alone."""
    found = [try_to_load_from_cache(name, file) for file in _CONFIGS]
    folder = next((Path(file).parent for file in found if isinstance(file, str)), None)
    if folder is None or not _has_weights(folder):
        return None
    if (folder / "adapter_config.json").is_file():
        return folder
    has_vocabulary = any(any(folder.glob(pattern)) for pattern in _VOCABULARIES)
    return folder if has_vocabulary and (folder / "config.json").is_file() and _has_modules(folder) else None


def _has_weights(folder: Path) -> bool:
    indexes = (json.loads(index.read_bytes())["weight_map"].values() for index in folder.glob("*.index.json"))
    return any(all((folder / file).is_file() for file in files) for files in (*([each] for each in _WEIGHTS), *indexes))


def _has_modules(folder: Path) -> bool:
    """A sentence encoder's pooling and dense layers."""
    listing = folder / "modules.json"
    modules = json.loads(listing.read_bytes()) if listing.is_file() else []
    return all(
        (folder / module["path"] / "config.json").is_file()
        and (not module["type"].endswith("Dense") or _has_weights(folder / module["path"]))
        for module in modules
        if not module["type"].endswith("Normalize")
    )
