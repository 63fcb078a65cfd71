"""What was audited, and for whom: the same words for the page, the printout and the Markdown."""

from typing import NamedTuple

from auditkit.plugins import is_file_reference, is_pickle
from auditkit.records.folder import RunData
from auditkit.records.pseudonyms import is_pseudonym
from auditkit.records.schema import RunInfo
from auditkit.verdict.scores import setting


class Labels(NamedTuple):
    title: str | None
    owner: str | None
    model_version: str | None
    intended_use: str | None


def labels(info: RunInfo) -> Labels:
    """A redacted copy has no title, and says where it withholds the others."""
    title, *others = (setting(info, "report", name) for name in Labels._fields)
    return Labels(None if is_pseudonym(title) else title, *("withheld" if is_pseudonym(v) else v for v in others))


class Hash(NamedTuple):
    name: str
    sha256: str
    covers: str


def hashes(run: RunData, digest: str) -> list[Hash]:
    info = run.info
    code = "The bytes of that one file. Not what it imports or reads."
    explainers = zip(info.explainers, info.explainer_sha256, strict=False)
    return [
        Hash(
            "Records", digest, "run.json followed by records.jsonl: every setting, text and measurement of this audit."
        ),
        Hash("Model", info.model.sha256, _model_hash_covers(run)),
        Hash(
            "Data",
            info.data.sha256,
            f"All {info.data.rows:,} rows in order, audited or not, as they were read: the text, and any second text, "
            "label, rationales, group and attributions. Not the other columns, or the file’s name or format.",
        ),
        *(Hash(f"Explainer {name}", sha256, code) for name, sha256 in explainers if sha256),
        *([Hash("Attack", info.attack_sha256, code)] if info.attack_sha256 else []),
    ]


def _model_hash_covers(run: RunData) -> str:
    info = run.info
    # Only a network that auditkit holds itself has tokens to mask or to count.
    if info.model.verdict_corruption == "mask" or any(record.length_in_tokens for record in run.records):
        return (
            "The name and value of every weight as loaded, and the tokenizer’s vocabulary. "
            "Not the configuration, the names of the classes, or any code."
        )
    name = setting(info, "model", "name") or ""
    if is_pickle(name):
        return "The bytes of the saved file, and its answers to a few fixed texts. Not the code that it imports."
    file = "the file that defines it, with the function’s name"
    parts = [f"{file} (if it was given as a file)"] if is_pseudonym(name) else [file] * is_file_reference(name)
    parts += ["its answers to a few fixed texts, to four decimals"] * info.model.deterministic
    if not parts:
        return "Nothing: the model has no file, and its answers vary. This hash does not identify it."
    covered = ", and ".join(parts)
    return f"{covered[0].upper()}{covered[1:]}. Not its weights, or anything that it loads or calls."
