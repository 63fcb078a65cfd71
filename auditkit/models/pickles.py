"""Models that are saved as pickles: a joblib file, and SetFit's head. Loading one runs the code in it."""

import hashlib
from pathlib import Path
from typing import Any

import joblib

from auditkit.errors import InputError, describe
from auditkit.settings.model import ModelSettings

SETFIT_HEAD = "model_head.pkl"


def load_pickle(path: Path) -> tuple[Any, bytes]:
    """The object, and the file's hash."""
    if not path.is_file():
        raise InputError(f"The file {path} does not exist.")
    try:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").digest()
        return joblib.load(path), digest
    except Exception as error:
        raise InputError(
            f"Cannot load {path} ({describe(error)}). It needs the libraries that it was saved with. If it needs your "
            "own functions too, load it in a file that defines them, and give --model file.py:name."
        ) from error


def load_setfit(place: str, settings: ModelSettings) -> Any:
    if not Path(settings.name or "").expanduser().is_dir() and not settings.trust_remote_code:
        raise InputError(
            f"The head of the SetFit model {settings.name} is a pickle, and loading it runs its code on this machine. "
            "If you trust it, add --set model.trust_remote_code=true."
        )
    try:
        from setfit import SetFitModel
    except ImportError:
        raise InputError(f"{settings.name} is a SetFit model, which needs: pip install setfit") from None
    from auditkit.acceleration import choose_device

    device = str(choose_device(settings.device))
    try:
        return SetFitModel.from_pretrained(place, device=device, trust_remote_code=settings.trust_remote_code)
    except Exception as error:
        raise InputError(f"Cannot load the SetFit model {settings.name!r}: {describe(error)}") from error
