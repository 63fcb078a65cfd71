"""A PEFT adapter, such as LoRA, with its trained head, on the base model that it names."""

from copy import deepcopy
from typing import Any

import torch
from transformers import AutoModelForSequenceClassification

from auditkit.errors import InputError
from auditkit.models.hub import Place, locate
from auditkit.models.rotary import load_config

# A number of labels that no other layer has as its size.
_MARK = 7919


def load_adapter(place: Place, trust_remote_code: bool) -> tuple[Any, list[str], str]:
    """The network, its weights that neither the base nor the adapter holds, and where its tokenizer is."""
    try:
        import peft
    except ImportError:
        raise InputError(f"{place.name} is a PEFT adapter, which needs: pip install peft") from None

    adapter = peft.PeftConfig.from_pretrained(place.name)
    saved = peft.load_peft_weights(place.name, device="cpu")
    shapes = {key.removeprefix("base_model.").removeprefix("model."): each.shape for key, each in saved.items()}
    base, options = _base(place, adapter.base_model_name_or_path), {"trust_remote_code": trust_remote_code}
    pinned = options | {"revision": adapter.revision}
    own = load_config(base, **pinned)
    config = load_config(place.name, **options) if "config.json" in place.files else own
    labels, rows = _sizes(config, shapes, options)
    if labels not in {None, config.num_labels}:
        config.num_labels, config.problem_type = labels, None
    # The base's own vocabulary is loaded whole, and grown afterwards.
    config.vocab_size = own.vocab_size
    network, report = AutoModelForSequenceClassification.from_pretrained(
        base, config=config, ignore_mismatched_sizes=True, output_loading_info=True, **pinned
    )
    mismatched = (each if isinstance(each, str) else each[0] for each in report["mismatched_keys"])
    if random := sorted({*report["missing_keys"], *mismatched} - shapes.keys()):
        return network, random, base
    if rows not in {None, config.vocab_size}:
        network.resize_token_embeddings(rows, mean_resizing=False)
    network = peft.PeftModel.from_pretrained(network, place.name, torch_device="cpu")
    # Merged, it computes the same, and can take the shorter forward pass.
    network = network if adapter.is_prompt_learning else network.merge_and_unload()
    return network, [], place.name if "tokenizer_config.json" in place.files else base


def _base(adapter: Place, name: str | None) -> str:
    if not name:
        raise InputError(
            f"Name the base model of {adapter.name} as base_model_name_or_path in its adapter_config.json."
        )
    try:
        return locate(name).name
    except (OSError, ValueError) as error:
        raise InputError(
            f"The adapter {adapter.name} was trained on {name!r}, which cannot be found. Correct "
            "base_model_name_or_path in its adapter_config.json."
        ) from error


def _sizes(config: Any, shapes: dict[str, Any], options: dict[str, Any]) -> tuple[int | None, int | None]:
    """The number of labels and of tokens, where the adapter's weights show them. Its config records neither."""
    marked = deepcopy(config)
    marked.num_labels = _MARK
    with torch.device("meta"):
        skeleton = AutoModelForSequenceClassification.from_config(marked, **options)
    table = skeleton.get_input_embeddings().weight
    labels = rows = None
    for key, parameter in skeleton.named_parameters():
        shape = shapes.get(key) or shapes.get(key.replace(".weight", ".base_layer.weight"))
        if shape and parameter is table:
            rows = shape[0]
        elif shape and len(parameter) == _MARK:
            labels = shape[0]
    return labels, rows
