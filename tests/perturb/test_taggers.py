import json

import pytest
from perturb.swapping import light, passes

from auditkit.attack.perturb.tagging import load_tagger
from auditkit.errors import InputError


@pytest.mark.parametrize(
    ("sentence", "position", "tag"),
    [
        ("I love it", 1, "VBP"),
        ("the love of money", 1, "NN"),
        ("you will love it", 2, "VB"),
        ("it was directed well", 2, "VBN"),
        ("the beginning is slow", 1, "NN"),
        ("it looks like rain", 2, "IN"),
    ],
)
def test_the_pattern_tagger_reads_context(sentence, position, tag):
    assert load_tagger("pattern")(sentence.split())[position] == tag


def test_nltk_says_what_it_lacks_and_then_runs_on_local_data(tmp_path, monkeypatch):
    monkeypatch.setattr("nltk.data.path", [str(tmp_path)])
    with pytest.raises(InputError, match="averaged_perceptron_tagger_eng"):
        light(tagger="nltk").load()
    folder = tmp_path / "taggers/averaged_perceptron_tagger_eng"
    folder.mkdir(parents=True)
    tags = {"quite": "RB", "slow": "JJ", "dull": "JJ", "grey": "NN"}
    for part, content in {"weights": {}, "tagdict": tags, "classes": ["JJ", "NN", "RB"]}.items():
        (folder / f"{folder.name}.{part}.json").write_text(json.dumps(content))
    language = light(tagger="nltk")
    assert passes(language, "keeps_grammar", "quite [dull>slow]")
    assert not passes(language, "keeps_grammar", "quite [dull>grey]")


def test_flair_says_what_it_lacks_and_then_runs_a_saved_tagger(tmp_path, monkeypatch):
    from flair.data import Dictionary
    from flair.embeddings import OneHotEmbeddings
    from flair.models import SequenceTagger

    path = tmp_path / "pytorch_model.bin"
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_: str(path))
    path.write_bytes(b"torn")
    with pytest.raises(InputError, match="flair/pos-english-fast"):
        load_tagger("flair")
    tags = Dictionary(add_unk=False)
    tags.add_item("NN")
    SequenceTagger(OneHotEmbeddings(Dictionary(), embedding_length=4), tags, "pos", hidden_size=4, use_crf=False).save(
        path
    )
    assert load_tagger("flair")(["a", "long", "film"]) == ["NN"] * 3
