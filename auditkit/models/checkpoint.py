"""A Hugging Face checkpoint from the hub or a folder: a whole classifier, or a PEFT adapter with its head."""

from typing import Any

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer, PreTrainedTokenizerFast
from transformers.models.auto.tokenization_auto import get_tokenizer_config
from transformers.utils import logging

from auditkit.acceleration import choose_device
from auditkit.errors import InputError, refusing
from auditkit.models.agreement import bare_serving
from auditkit.models.base import Given
from auditkit.models.hub import Place, locate
from auditkit.models.rotary import load_config
from auditkit.models.transformer import TransformerModel


def open_checkpoint(given: Given, place: Place) -> TransformerModel:
    """Load the classifier onto its device, and return its adapter."""
    settings = given.settings
    device = choose_device(settings.device)
    load = _load_adapter if "adapter_config.json" in place.files else _load_whole
    try:
        network, tokenizer = load(place, settings.trust_remote_code)
    except ValueError as error:
        if "trust_remote_code" not in str(error):
            raise
        raise InputError(
            f"{given.name} needs its own code to run on this machine. If you trust it, add "
            "--set model.trust_remote_code=true."
        ) from error
    if not getattr(network, "is_quantized", False):
        network.to(device, getattr(torch, settings.precision))
    return TransformerModel(given, bare_serving(network.eval(), tokenizer))


def load_network(name: str, config: Any, **options: Any) -> tuple[Any, set[str]]:
    """Load a sequence classifier quietly. Return it, and the names of the weights that the checkpoint did not fill."""
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    network, report = AutoModelForSequenceClassification.from_pretrained(
        name, config=config, output_loading_info=True, **options
    )
    return network, {*report["missing_keys"], *report["mismatched_keys"]}


def load_tokenizer(name: str, trust_remote_code: bool = False) -> Any:
    """Load a tokenizer, whether transformers 4 or 5 saved it."""
    config = get_tokenizer_config(name)
    options: dict[str, Any] = {}
    # transformers 5 writes a list here, and a class name, that transformers 4 does not know.
    if isinstance(config.get("extra_special_tokens"), list):
        options["extra_special_tokens"] = {}
    if config.get("tokenizer_class") == "TokenizersBackend":
        return PreTrainedTokenizerFast.from_pretrained(name, **options)
    return AutoTokenizer.from_pretrained(name, trust_remote_code=trust_remote_code, **options)


def _load_whole(place: Place, trust_remote_code: bool) -> tuple[Any, Any]:
    config = load_config(place.name, trust_remote_code)
    network, random = load_network(place.name, config, trust_remote_code=trust_remote_code)
    _refuse_random(place, random, "Give a fine-tuned checkpoint, or make one with `auditkit train`.")
    return network, load_tokenizer(place.name, trust_remote_code)


def _load_adapter(place: Place, trust_remote_code: bool) -> tuple[Any, Any]:
    """Return the base model that the adapter names, with the adapter and its head, and the tokenizer."""
    with refusing(f"{place.name} is a PEFT adapter", "It needs: pip install peft", ImportError):
        import peft

    adapter = peft.PeftConfig.from_pretrained(place.name)
    if not adapter.base_model_name_or_path:
        raise InputError(f"Name the base model of {place.name} as base_model_name_or_path in its adapter_config.json.")
    fault = f"The adapter {place.name} was trained on {adapter.base_model_name_or_path!r}, which cannot be found"
    with refusing(fault, "Correct base_model_name_or_path in its adapter_config.json."):
        base = locate(adapter.base_model_name_or_path).name
    saved = peft.load_peft_weights(place.name, device="cpu")
    shapes = {key.removeprefix("base_model.").removeprefix("model."): each.shape for key, each in saved.items()}
    pinned = {"trust_remote_code": trust_remote_code, "revision": adapter.revision}
    own = load_config(base, **pinned)
    config = load_config(place.name, trust_remote_code) if "config.json" in place.files else own
    # The base's own vocabulary is loaded whole, and grown afterwards.
    config.vocab_size = own.vocab_size
    network, random = load_network(base, config, ignore_mismatched_sizes=True, **pinned)
    advice = "Train the adapter with task_type SEQ_CLS, and with those layers in modules_to_save."
    _refuse_random(place, random - shapes.keys(), advice)
    _resize(network, shapes)
    network = peft.PeftModel.from_pretrained(network, place.name, torch_device="cpu")
    # Merged, it computes the same, and can take the shorter forward pass.
    network = network if adapter.is_prompt_learning else network.merge_and_unload()
    return network, load_tokenizer(place.name if "tokenizer_config.json" in place.files else base, trust_remote_code)


def _resize(network: Any, shapes: dict[str, Any]) -> None:
    """Give the network as many tokens and labels as the adapter's weights have. Its own config records neither."""
    table = network.get_input_embeddings().weight
    for key, parameter in list(network.named_parameters()):
        shape = shapes.get(key) or shapes.get(key.replace(".weight", ".base_layer.weight"), parameter.shape)
        if shape != parameter.shape and parameter is table:
            network.resize_token_embeddings(shape[0], mean_resizing=False)
        elif shape != parameter.shape:
            # Only the head's last layer can have another size than the config gives it.
            parameter.data = parameter.new_zeros(shape)
            network.config.num_labels, network.config.problem_type = shape[0], None


def _refuse_random(place: Place, missing: set[str], advice: str) -> None:
    if missing:
        first = ", ".join(sorted(missing)[:3])
        raise InputError(f"{place.name} has no trained classification head: {first} would be random. {advice}")
