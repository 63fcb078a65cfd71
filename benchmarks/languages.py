"""Audits German and Spanish texts with LibreOffice's thesauri: `python -m benchmarks.languages [FOLDER]`.

The folder is the one that Debian's mythes-de and mythes-es install. A model wrote the texts, and labelled each
synonym as sound if it keeps both meaning and grammar. No threshold was tuned on them.
"""

import argparse
import csv
import json
import time
from collections import Counter
from pathlib import Path
from statistics import fmean
from typing import Any

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import auditkit
from auditkit.records.schema import Record

TEXTS = Path(__file__).parent / "texts"
THESAURI = {"de": "th_de_DE_v2.dat", "es": "th_es_ES_v2.dat"}


def read(name: str) -> list[dict[str, str]]:
    with (TEXTS / name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def measure(language: str, thesaurus: Path) -> dict[str, Any]:
    rows = read(f"{language}.tsv")
    texts = [row["text"] for row in rows]
    # It only has to be a model whose words matter, so it is fitted on the texts that are audited.
    classifier = make_pipeline(TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5)), LogisticRegression(C=30))
    classifier.fit(texts, [row["label"] for row in rows])
    settings, start = {"attack.synonyms": str(thesaurus)}, time.process_time()
    candidates = [(number, edit) for number, text in enumerate(texts) for edit in auditkit.edits(text, settings)]
    seconds = time.process_time() - start
    run = auditkit.audit(texts, classifier.predict_proba, "shap", settings=settings, progress=False)
    records = [Record.model_validate(record) for record in run.records]
    attacks = [(record.row, record.attack) for record in records if record.attack]
    return {
        "texts": len(texts),
        "detected": Counter(record.language for record in records),
        "candidates": Counter(edit.kind for _, edit in candidates),
        "seconds for the candidates, with loading": round(seconds),
        "synonyms offered": soundness(language, candidates),
        "attacked": len(attacks),
        "synonyms kept": soundness(language, [(row, swap) for row, attack in attacks for swap in attack.swaps]),
        "fresh_rbo": round(fmean(attack.fresh_rbo for _, attack in attacks), 3),
        "floor_rbo": round(fmean(attack.floor_rbo for _, attack in attacks), 3),
    }


def soundness(language: str, edits: list[tuple[int, Any]]) -> dict[str, Any]:
    rows = (row for row in read("language-labels.tsv") if row["language"] == language)
    labels = {(int(row["text"]), row["original"], row["substitute"]): row["sound"] == "1" for row in rows}
    swaps = [(number, edit.original, edit.substitute) for number, edit in edits if edit.kind == "synonyms"]
    return {
        "sound": sum(labels.get(swap, False) for swap in swaps),
        "of": len(swaps),
        "without a label": [" ".join(map(str, swap)) for swap in swaps if swap not in labels],
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=Path("/usr/share/mythes"))
    folder = parser.parse_args().folder
    for code, name in THESAURI.items():
        print(json.dumps({code: measure(code, folder / name)}, ensure_ascii=False), flush=True)
