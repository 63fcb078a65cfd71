"""Whether a run may continue the one in a folder: only if the result is that of an unbroken run."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from auditkit.arrays import Floats
from auditkit.auditing.request import Objects, Request, make_request
from auditkit.errors import InputError, refusing
from auditkit.records.folder import is_from_another_release
from auditkit.records.pseudonyms import KEY_VARIABLE, Pseudonyms
from auditkit.records.redaction import Redactor
from auditkit.records.schema import Extension, Record, RunInfo
from auditkit.running.writer import RunWriter, check_folder
from auditkit.settings.audit import LABELS, Settings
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

# The finished documents that are predicted again, and how far an answer may move.
_DOCUMENTS, _TOLERANCE = 32, 1e-3
# On another kind of device, in half precision, or on a server, which may use both.
_ROUGH_TOLERANCE = 0.02
# Answers to each text, where the first differs from the record's.
_DRAWS = 9
# The accepted chance that noise alone refuses a resume.
_FALSE_ALARM = 1e-4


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
    return _changes(flatten(recorded), flatten(Redactor().settings(new) if settings.redact else new), free=_MAY_CHANGE)


def check_request(folder: Path, old: RunInfo, request: Request) -> None:
    """Refuses another command or other settings than the folder's run has. This needs no model."""
    if bool(old.recommend) != request.recommends:
        made_by = "recommend" if old.recommend else "audit"
        raise InputError(f"{folder} was made by `auditkit {made_by}`. Use that, or choose another --out.")
    if old.redacted != request.settings.redact:
        _refuse(folder, ["it is redacted, so add --redact" if old.redacted else "it was made without --redact"])
    if old.redacted and not old.settings.get("redact"):
        raise InputError(f"{folder} is a redacted copy. Continue the run that it was made from, and redact that again.")
    _refuse(folder, setting_changes(old.settings, request.settings))


def check_inputs(writer: RunWriter, old: RunInfo, new: RunInfo, plan: "Plan") -> None:
    """Refuses another model, other data or code, and a run that would drop finished records.

    `new` is the plan's run as the folder would have it.
    """
    folder, used, differences = writer.folder, {name for _, name in writer.done}, []
    # A busy server's answers may vary on one day and not on the next. Its finished records then show what it is.
    noisy_server = plan.auditor.gate.model.served and not (old.model.deterministic and new.model.deterministic)
    free = {"name", "sha256", "device", *(["deterministic"] if noisy_server else [])}
    if old.model.sha256 != new.model.sha256 and not noisy_server:
        differences.append(f"the model has other weights or code ({_hashes(old.model.sha256, new.model.sha256)})")
    elif old.model.name != new.model.name and not new.settings["model"]["name"]:
        # A Python object has no source to hash, so its name counts too.
        differences.append(f"the model is {new.model.name}, not {old.model.name}")
    differences += _changes(old.model.model_dump(), new.model.model_dump(), "the model's ", free)
    # One more `column:` explainer changes the data's hash, and must not count as other data.
    own_names = dict(zip(new.explainers, plan.settings.explainers, strict=True))
    earlier = [own_names[name] for name in old.explainers if name in own_names]
    if old.data.sha256 != new.data.sha256 and old.data.sha256 != plan.data_hash(earlier):
        differences.append(f"the data has other rows ({_hashes(old.data.sha256, new.data.sha256)})")
    differences += _changes(old.versions, new.versions, "the version of ", old.versions.keys() - _EXPLAINING)
    if old.attack_sha256 not in {None, new.attack_sha256}:
        differences.append("the attack's file has changed")
    for name, sha256, declared in zip(new.explainers, new.explainer_sha256, new.explainer_settings, strict=True):
        if name in used:
            place = old.explainers.index(name)
            if old.explainer_sha256[place] != sha256:
                differences.append(f"the file of the explainer {name} has changed")
            differences += _changes(old.explainer_settings[place], declared, f"{name}'s ")
    _refuse(folder, differences)
    names, rows = sorted(used - set(new.explainers)), {row for row, _ in writer.done} - set(new.rows)
    if names:
        raise InputError(
            f"{folder} holds results for {', '.join(names)}, which this run would drop. Name all of its explainers "
            f"({','.join(old.explainers)}) with any new ones, or choose another --out."
        )
    if rows:
        raise InputError(
            f"{folder} holds results for {count(len(rows), 'document')} that this run would drop. "
            f"Give --limit {old.data.chosen} or more, or choose another --out."
        )
    _refuse(folder, _changed_predictions(old, writer.records.values(), plan))


def continued(folder: Path, old: RunInfo, new: RunInfo) -> RunInfo:
    """The run.json of the longer run. It keeps the first start and versions, and says what has changed since."""
    _refuse(folder, _changes(old.resources, new.resources, "the attack's "))
    before, now = ({**info.versions, "device": info.model.device.partition(":")[0]} for info in (old, new))
    changes = _changes(before, now)
    notices = [notice for notice in old.notices if notice.startswith(_RESUMED)]
    if changes:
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


def _changed_predictions(old: RunInfo, records: Iterable[Record], plan: "Plan") -> list[str]:
    """Predicts some finished documents again, and gives a phrase for the largest change, if any.

    A function's hash covers one file and five texts, so it misses an edit to what that file loads.
    """
    gate, rows = plan.auditor.gate, {row.index: row for row in plan.selection.rows}
    finished = list({record.row: record for record in records if record.status == "ok"}.values())
    places = np.linspace(0, len(finished) - 1, min(len(finished), _DOCUMENTS)).round().astype(int)
    sample = [finished[place] for place in places]
    recorded = np.array([each.probability for each in sample])
    if old.redacted:
        recorded = np.array([Pseudonyms().unseal(each.sealed_probability or "") for each in sample])

    def predict(chosen: Sequence[Record]) -> list[float]:
        gate.forget()
        advice = "So there is no telling whether it is still the same. Nothing was changed."
        with refusing("The model failed on a document that it had answered before", advice):
            return [gate.predict_row(rows[each.row])[each.target or 0] for each in chosen]

    moved = old.model.device.partition(":")[0] != gate.model.device.partition(":")[0]
    rough = moved or gate.model.served or plan.settings.model.precision != "float32"
    # A regressor's output has a scale of its own.
    tolerance = (_ROUGH_TOLERANCE if rough else _TOLERANCE) * np.maximum(1, np.abs(recorded))
    # One at a time, as the audit predicted them: a model's rounding can depend on the rest of its batch.
    first = [predict([each])[0] for each in sample]
    if (np.abs(recorded - first) <= tolerance).all():
        return []
    draws = np.array([first, *(predict(sample) for _ in range(_DRAWS - 1))])
    if not beyond_noise(recorded, draws, tolerance):
        return []
    now = np.median(draws, axis=0)
    worst = int(np.abs(now - recorded).argmax())
    change = f"row {sample[worst].row} scored {recorded[worst]:.4g} and now scores {now[worst]:.4g}"
    return [f"the model has changed, or something that it loads ({change})"]


def beyond_noise(recorded: Floats, draws: Floats, tolerance: Floats) -> bool:
    """Whether one recorded answer lies far outside its `draws`, a row for each repeat, or too many lie outside."""
    from scipy.stats import binom

    outside = np.maximum(draws.min(axis=0) - recorded, recorded - draws.max(axis=0)) - tolerance
    if (outside > 3 * np.ptp(draws, axis=0).max()).any():
        return True
    # If the model is the same, the record is one more draw. It is then the highest or lowest with this chance,
    # whatever form the noise has.
    chance = 2 / (len(draws) + 1)
    return bool(binom.sf((outside > 0).sum() - 1, len(recorded), chance) < _FALSE_ALARM)


def _changes(old: Mapping[str, Any], new: Mapping[str, Any], owner: str = "", free: Collection[str] = ()) -> list[str]:
    """A phrase for each key that both have with different values, unless it is `free` to change."""
    keys = [key for key in old if key in new and key not in free and old[key] != new[key]]
    return [f"{owner}{key} was {setting_value(old[key])} and is now {setting_value(new[key])}" for key in keys]


def _hashes(old: str, new: str) -> str:
    return f"sha256 {new[:12]}, not {old[:12]}"


def _refuse(folder: Path, differences: list[str]) -> None:
    if differences:
        if any("withheld-" in each for each in differences):
            differences = [*differences, f"a redacted run also needs the same key ({KEY_VARIABLE})"]
        more = f"; and {len(differences) - _MOST_NAMED} more" if differences[_MOST_NAMED:] else ""
        raise InputError(
            f"{folder} holds another run: {'; '.join(differences[:_MOST_NAMED])}{more}. "
            "Repeat that run's choices to continue it, or choose another --out."
        )
