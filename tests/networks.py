"""Small networks as a user holds them: in memory, with their tokenizers."""

import numpy as np
import torch
from toys import tiny_tokenizer
from transformers import AutoConfig, AutoModelForSequenceClassification, pipeline

TEXTS = ["a good film", "the plot was unbelievably dull, but I liked it", "awful", "the cast is great"]
LONG = "the film was good but the plot was slow and the ending was weak but i liked the music and the cast " * 2
NAMES = {"id2label": {0: "urgent", 1: "billing", 2: "outage"}, "label2id": {"urgent": 0, "billing": 1, "outage": 2}}

_USUAL = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
_USUAL |= {"max_position_embeddings": 130, "initializer_range": 0.4}
_DECODER = _USUAL | {"num_key_value_heads": 1}
_SEQ2SEQ = {"d_model": 16, "init_std": 0.3} | {
    f"{side}_{key}": size
    for side in ("encoder", "decoder")
    for key, size in (("layers", 1), ("attention_heads", 2), ("ffn_dim", 32))
}
# The tokenizer's style, and the config.
ARCHITECTURES = {
    "albert": ("bert", _USUAL | {"embedding_size": 8}),
    "bart": ("roberta", _SEQ2SEQ | {"max_position_embeddings": 128}),
    "bert": ("bert", _USUAL),
    "big_bird": ("bert", _USUAL | {"block_size": 2, "num_random_blocks": 1}),
    "deberta": ("bert", _USUAL | {"relative_attention": True, "pooler_hidden_size": 16}),
    "deberta-v2": ("bert", _USUAL | {"relative_attention": True, "pooler_hidden_size": 16}),
    "distilbert": ("distilbert", _USUAL | {"hidden_dim": 32}),
    "electra": ("bert", _USUAL | {"embedding_size": 8}),
    "fnet": ("bert", _USUAL),
    "gpt2": ("gpt2", _USUAL),
    "llama": ("gpt2", _DECODER),
    "longformer": ("roberta", _USUAL | {"attention_window": 4}),
    "modernbert": ("distilbert", _USUAL | {"local_attention": 8}),
    "qwen2": ("gpt2", _DECODER),
    "roberta": ("roberta", _USUAL),
    "t5": ("roberta", {"d_model": 16, "d_kv": 8, "d_ff": 32, "num_layers": 1, "num_heads": 2}),
    "xlnet": ("bert", {"d_model": 16, "d_inner": 32, "n_layer": 2, "n_head": 2, "initializer_range": 0.4}),
}


def build(kind="bert", labels=3, tokenizer=None, **config):
    style, usual = ARCHITECTURES[kind]
    tokenizer = tokenizer or tiny_tokenizer(style)
    if kind == "fnet":
        tokenizer.model_input_names = ["input_ids", "token_type_ids"]
    ids = {f"{role}_token_id": getattr(tokenizer, f"{role}_token_id") for role in ("pad", "bos", "eos")}
    ids |= {"decoder_start_token_id": tokenizer.pad_token_id} if kind == "t5" else {}
    chosen = usual | ids | {"vocab_size": len(tokenizer), "num_labels": labels} | config
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        network = AutoModelForSequenceClassification.from_config(AutoConfig.for_model(kind, **chosen))
    return network.eval(), tokenizer


def save(folder, *parts):
    for part in parts:
        part.save_pretrained(folder)
    return folder


@torch.no_grad()
def logits_of(network, tokenizer, texts=TEXTS):
    return torch.cat([network(**tokenizer(text, return_tensors="pt")).logits for text in texts]).double()


def probabilities_of(network, tokenizer, texts=TEXTS):
    return logits_of(network, tokenizer, texts).softmax(1).numpy()


def pipeline_of(network, tokenizer, task="text-classification", **options):
    return pipeline(task, network, tokenizer=tokenizer, device="cpu", **options)


def served(pipe, texts=TEXTS):
    """A pipeline's scores in the order of its network's outputs."""
    rows = [{each["label"]: each["score"] for each in row} for row in pipe(texts, top_k=None)]
    return np.array([[row[name] for _, name in sorted(pipe.model.config.id2label.items())] for row in rows])
