"""Whether a run may continue the one in a folder: only if the result is that of an unbroken run."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from auditkit.auditing.request import Objects, Request, make_request
from auditkit.errors import InputError
from auditkit.explainers.registry import COLUMN_PREFIX
from auditkit.records.folder import is_from_another_release
from auditkit.records.pseudonyms import KEY_VARIABLE
from auditkit.records.redaction import Redactor
from auditkit.records.schema import Extension, RunInfo
from auditkit.running.writer import Key, check_folder
from auditkit.settings.audit import Settings
from auditkit.settings.report import LABELS
from auditkit.settings.resolve import Choices, flatten, merge
from auditkit.wording import count, setting_value

# A mistyped setting is refused here, and must not wait for what a plan imports.
if TYPE_CHECKING:
    from auditkit.auditing.plan import Plan

_MAY_CHANGE = {
    # A run may grow by more explainers or documents.
    *("explainers", "select.limit", "data.attribution_columns"),
    # The data and the model may move, since their hashes are compared.
    *("data.dataset", "data.dir", "model.name"),
    # These change how the model is called, not what it answers.
    *("model.device", "model.batch_size", "model.cache_megabytes", "model.trust_remote_code"),
    *("model.max_inputs", "model.retries", "model.concurrency", "model.send_key_over_http"),
    *LABELS,
}
_MOST_NAMED = 5
_RESUMED = "The run was resumed in another environment, so its records may differ from an unbroken run's"

# Another version of one of these may explain a text differently, and a run must not hold two explainers under one name.
_EXPLAINING = ("lime", "eli5", "shap", "deap", "sentencex")


def request_for(folder: Path | None, choices: Choices, objects: Objects, *, recommends: bool = False) -> Request:
    """The request of an audit that starts in `folder`, or continues the run that is there."""
    old = check_folder(folder) if folder else None
    if old is None:
        return make_request(choices, objects, recommends=recommends)
    if is_from_another_release(old):
        raise InputError(
            f"{folder} was made by auditkit {old.versions.get('auditkit')}, and this is {version('auditkit')}, which "
            f"cannot continue it. `auditkit report {folder}` still opens it. Choose another --out."
        )
    labels = {key: value for key, value in flatten(old.settings).items() if key in LABELS and value is not None}
    return replace(make_request(merge(labels, choices), objects, recommends=recommends), earlier_rows=old.rows)


def setting_changes(recorded: Choices, settings: Settings) -> list[str]:
    """The differences that keep a run with these recorded settings from being continued, each as a phrase."""
    new = settings.model_dump(mode="json", exclude={"run"})
    return list(_changes(flatten(recorded), flatten(Redactor().settings(new) if settings.redact else new), _MAY_CHANGE))


def as_stored(info: RunInfo) -> RunInfo:
    return Redactor().info(info) if info.settings["redact"] else info


def check_settings(folder: Path, old: RunInfo, request: Request) -> None:
    """The part of the check that needs no model."""
    if old.redacted != request.settings.redact:
        refuse(folder, ["it is redacted, so add --redact" if old.redacted else "it was made without --redact"])
    if old.redacted and not old.settings.get("redact"):
        raise InputError(f"{folder} is a redacted copy. Continue the run that it was made from, and redact that again.")
    refuse(folder, setting_changes(old.settings, request.settings))


def check_inputs(folder: Path, old: RunInfo, plan: "Plan", done: Collection[Key]) -> None:
    new, differences = as_stored(plan.info), []
    # A busy server's answers may vary on one day and not on the next. Its finished records then show what it is.
    noisy_server = plan.auditor.gate.model.served and not (old.model.deterministic and new.model.deterministic)
    free = {"name", "sha256", "device", *(["deterministic"] if noisy_server else [])}
    if old.model.sha256 != new.model.sha256 and not noisy_server:
        differences.append(f"the model has other weights or code ({_hashes(old.model.sha256, new.model.sha256)})")
    elif old.model.name != new.model.name and not new.settings["model"]["name"]:
        # A Python object has no source to hash, so its name counts too.
        differences.append(f"the model is {new.model.name}, not {old.model.name}")
    differences += _changes(old.model.model_dump(), new.model.model_dump(), free, "the model's ")
    if old.data.sha256 != _hash_as_before(old, plan):
        differences.append(f"the data has other rows ({_hashes(old.data.sha256, new.data.sha256)})")
    differences += _changes(old.versions, new.versions, old.versions.keys() - _EXPLAINING, "the version of ")
    if old.attack_sha256 not in {None, new.attack_sha256}:
        differences.append("the attack's file has changed")
    before, used = dict(zip(old.explainers, old.explainer_sha256, strict=False)), {name for _, name in done}
    differences += [
        f"the file of the explainer {name} has changed"
        for name, sha256 in zip(new.explainers, new.explainer_sha256, strict=True)
        if name in used and before.get(name, sha256) != sha256
    ]
    declared = dict(zip(old.explainers, old.explainer_settings, strict=False))
    for name, own in zip(new.explainers, new.explainer_settings, strict=True):
        differences += _changes(declared.get(name, {}) if name in used else {}, own, (), f"{name}'s ")
    refuse(folder, differences)


def check_nothing_lost(folder: Path, old: RunInfo, wanted: Collection[Key], done: Collection[Key]) -> None:
    lost = set(done) - set(wanted)
    if names := sorted({name for _, name in lost} - {name for _, name in wanted}):
        raise InputError(
            f"{folder} holds results for {', '.join(names)}, which this run would drop. Name all of its explainers "
            f"({','.join(old.explainers)}) with any new ones, or choose another --out."
        )
    if lost:
        raise InputError(
            f"{folder} holds results for {count(len({row for row, _ in lost}), 'document')} that this run would drop. "
            f"Give --limit {old.data.chosen} or more, or choose another --out."
        )


def continued(folder: Path, old: RunInfo, new: RunInfo) -> RunInfo:
    """The run.json of the longer run. It keeps the first start and versions, and says what has changed since."""
    refuse(folder, list(_changes(old.resources, new.resources, (), "the attack's ")))
    environments = ({**info.versions, "device": info.model.device.partition(":")[0]} for info in (old, new))
    notices = [notice for notice in old.notices if notice.startswith(_RESUMED)]
    if changes := list(_changes(next(environments), next(environments), ())):
        notices.append(f"{_RESUMED}: {'; '.join(changes)}.")
    added = [name for name in new.explainers if name not in old.explainers]
    step = Extension(
        at=new.created, documents_before=old.data.chosen, documents=new.data.chosen, explainers_added=added
    )
    kept = {
        "extensions": [*old.extensions, step] if added or old.data.chosen != new.data.chosen else old.extensions,
        "created": old.created,
        "versions": old.versions,
        "model": new.model.model_copy(update={"device": old.model.device}),
        "resources": new.resources or old.resources,
        "notices": [*new.notices, *dict.fromkeys(notices)],
    }
    return new.model_copy(update=kept)


def _hash_as_before(old: RunInfo, plan: "Plan") -> str:
    """The data's hash covers the attribution columns, so one more `column:` explainer must not count as other data."""
    info, source = plan.info, plan.request.source
    names = dict(zip(as_stored(info).explainers, info.explainers, strict=True))
    earlier = [names[name] for name in old.explainers if name in names]
    columns = [name.removeprefix(COLUMN_PREFIX) for name in earlier if name.startswith(COLUMN_PREFIX)]
    if info.data.sha256 == old.data.sha256 or columns == list(source.columns.extra):
        return info.data.sha256
    extra = {name: source.columns.extra[name] for name in columns}
    return plan.sha256_of(replace(source, columns=replace(source.columns, extra=extra)))


def _changes(old: Mapping[str, Any], new: Mapping[str, Any], free: Collection[str], owner: str = "") -> Iterator[str]:
    for key in old:
        if key in new and key not in free and old[key] != new[key]:
            yield f"{owner}{key} was {setting_value(old[key])} and is now {setting_value(new[key])}"


def _hashes(old: str, new: str) -> str:
    return f"sha256 {new[:12]}, not {old[:12]}"


def refuse(folder: Path, differences: list[str]) -> None:
    if differences:
        if any("withheld-" in each for each in differences):
            differences = [*differences, f"a redacted run also needs the same key ({KEY_VARIABLE})"]
        more = f"; and {len(differences) - _MOST_NAMED} more" if differences[_MOST_NAMED:] else ""
        raise InputError(
            f"{folder} holds another run: {'; '.join(differences[:_MOST_NAMED])}{more}. "
            "Repeat that run's choices to continue it, or choose another --out."
        )
