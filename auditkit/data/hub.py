"""One split of a data set on the Hugging Face hub."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from auditkit.data.table import listed
from auditkit.errors import InputError, refusing


def load_split(hub_id: str, split: str | None, options: Mapping[str, str], alternative: str) -> tuple[Any, str]:
    """Gives the split as a `datasets.Dataset`, and its origin in words. `alternative` is how to do without the hub."""
    advice = f"Check the name and the connection, run `hf auth login` if it is private, or {alternative}."
    with refusing(f"There is no file {hub_id!r}, and it cannot be loaded from the Hugging Face hub", advice):
        try:
            builder = _builder(hub_id, split, options)
        except ValueError as error:
            if "Config" not in str(error):
                raise
            cause = " ".join(str(error).splitlines()[:2])
            raise InputError(f"Choose a configuration of {hub_id} with --set data.config=NAME. {cause}") from error
        # A builder that reads from the cache, because the hub cannot be reached, has no files.
        files = builder.config.data_files or {}
        names = list(files or builder.info.splits)
        usual = names if len(names) == 1 else ["test", "validation"]
        wanted = [name for name in ([split] if split else usual) if name in names]
        if not wanted:
            fault = f"has no split {split!r}" if split else "has several splits"
            raise InputError(f"{hub_id} {fault}. Choose from {listed(names)} with --split.")
        for unused in set(files) - set(wanted):
            del files[unused]
        builder.download_and_prepare(verification_mode="no_checks")
        splits = {name: builder.as_dataset(name) for name in wanted}
    # GLUE's test splits withhold their labels, and hold -1 throughout.
    labelled = [name for name, rows in splits.items() if rows.data.slice(0, 1).to_pydict().get("label") != [-1]]
    name = (labelled or wanted)[0]
    part = f" ({builder.config.name})" if "name" in options else ""
    place = "on the Hugging Face hub" if files else "in the Hugging Face cache"
    return splits[name], f"the {name} split of {hub_id}{part} {place}"


def _builder(hub_id: str, split: str | None, options: Mapping[str, str]) -> Any:
    """Gives what `load_dataset` works with. That function itself downloads every split, whichever is asked for."""
    from datasets import config, load_dataset_builder
    from huggingface_hub import snapshot_download

    if "data_dir" in options:
        # `datasets` never finds a repository's folder again in its own cache, so the hub's cache keeps the files.
        pattern = f"{options['data_dir']}/{split}/*"
        files = snapshot_download(hub_id, repo_type="dataset", revision=options["revision"], allow_patterns=pattern)
        return load_dataset_builder(str(Path(files, options["data_dir"])))
    # In the usual cache, other programs would take one split for the whole data set. Offline, it may hold the whole.
    cache = Path(config.HF_DATASETS_CACHE, "auditkit", hub_id, split or "default")
    is_missing = config.HF_HUB_OFFLINE and not cache.exists()
    return load_dataset_builder(hub_id, cache_dir=None if is_missing else str(cache), **options)
