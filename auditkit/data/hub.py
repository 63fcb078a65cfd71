"""A split from the Hugging Face hub or, when that cannot be reached, from its cache."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from auditkit.data.table import listed
from auditkit.errors import InputError, describe

# `datasets` takes no timeout, and may wait for minutes before it reads its cache. So a short request goes first.
TIMEOUT_SECONDS = 5.0
_HELD_OUT = ("test", "validation")


@dataclass(frozen=True)
class HubSplit:
    dataset: Any
    origin: str


def load_split(hub_id: str, split: str | None, options: Mapping[str, str], alternative: str) -> HubSplit:
    """`alternative` tells the user how to do without the hub."""
    import datasets

    unreachable = _why_unreachable(hub_id, alternative)
    try:
        with _quietly(offline=unreachable is not None):
            splits = _load(hub_id, options, offline=unreachable is not None)
    except Exception as error:  # `datasets` passes on the errors of four other libraries.
        if unreachable:
            raise InputError(
                f"The Hugging Face hub cannot be reached for {hub_id} ({unreachable}), and the data set is not cached. "
                f"Either connect to the hub, or {alternative}."
            ) from error
        if "Config" in str(error):
            names = listed(datasets.get_dataset_config_names(hub_id), 30)
            raise InputError(f"Choose a configuration of {hub_id} from {names} with --set data.config=NAME.") from error
        raise InputError(
            f"{hub_id} cannot be loaded from the hub ({describe(error)}). Instead, {alternative}."
        ) from error
    split = split or _default_split(splits)
    if split not in splits:
        fault = f"has no split {split!r}" if split else "has several splits"
        raise InputError(f"{hub_id} {fault}. Choose from {listed(splits)} with --split.")
    config = options.get("data_dir") or splits[split].config_name
    part = "" if config in (None, "default") else f" ({config})"
    place = "in the Hugging Face cache" if unreachable else "on the Hugging Face hub"
    return HubSplit(splits[split], f"the {split} split of {hub_id}{part} {place}")


def _load(hub_id: str, options: Mapping[str, str], offline: bool) -> Any:
    import datasets
    from huggingface_hub import snapshot_download

    if "data_dir" not in options:
        return datasets.load_dataset(hub_id, **options)
    # `datasets` never finds a repository's folder again in its own cache, so the hub's cache keeps the files.
    snapshot = snapshot_download(
        hub_id,
        repo_type="dataset",
        revision=options.get("revision"),
        allow_patterns=f"{options['data_dir']}/*",
        local_files_only=offline,
    )
    return datasets.load_dataset(str(Path(snapshot, options["data_dir"])))


def _why_unreachable(hub_id: str, alternative: str) -> str | None:
    """Why the hub cannot be reached; None if it can."""
    import datasets
    from huggingface_hub import HfApi
    from huggingface_hub.errors import HfHubHTTPError, HFValidationError, RepositoryNotFoundError

    if datasets.config.HF_HUB_OFFLINE:
        return "offline mode is on"
    try:
        HfApi(datasets.config.HF_ENDPOINT).dataset_info(hub_id, timeout=TIMEOUT_SECONDS)
    except (RepositoryNotFoundError, HFValidationError) as error:
        raise InputError(
            f"There is no file {hub_id!r}, and the hub shows no such data set. Check the name, run `hf auth login` "
            f"if it is private, or {alternative}."
        ) from error
    except HfHubHTTPError as error:
        return f"HTTP {getattr(error.response, 'status_code', 'error')}"
    except Exception as error:  # Its type depends on the HTTP client, which differs between versions.
        return type(error).__name__
    return None


def _default_split(splits: Mapping[str, Any]) -> str | None:
    """Held-out rows, with labels where some have them: GLUE's test splits hold -1 throughout."""
    if len(splits) == 1:
        return next(iter(splits))
    held_out = [split for split in _HELD_OUT if split in splits and len(splits[split])]
    labelled = [split for split in held_out if splits[split].with_format("arrow")[0].to_pylist()[0].get("label") != -1]
    return next(iter(labelled or held_out), None)


@contextmanager
def _quietly(offline: bool) -> Iterator[None]:
    """Hide the libraries' progress bars and warnings, and set offline mode. These switches are global."""
    import datasets
    import huggingface_hub.utils

    was_offline, verbosity = datasets.config.HF_HUB_OFFLINE, datasets.logging.get_verbosity()
    with_bars = [library for library in (datasets, huggingface_hub.utils) if not library.are_progress_bars_disabled()]
    datasets.config.HF_HUB_OFFLINE = offline
    datasets.logging.set_verbosity_error()
    for library in with_bars:
        library.disable_progress_bars()
    try:
        yield
    finally:
        datasets.config.HF_HUB_OFFLINE = was_offline
        datasets.logging.set_verbosity(verbosity)
        for library in with_bars:
            library.enable_progress_bars()
