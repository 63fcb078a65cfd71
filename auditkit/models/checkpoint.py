"""A Hugging Face checkpoint from the hub or a folder."""

from typing import Any

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer, PreTrainedTokenizerFast
from transformers.models.auto.tokenization_auto import get_tokenizer_config
from transformers.utils import logging

from auditkit.acceleration import choose_device
from auditkit.errors import InputError
from auditkit.models.hub import Place, unloadable
from auditkit.models.lora import load_adapter
from auditkit.models.rotary import load_config
from auditkit.models.serving import bare_serving
from auditkit.models.transformer import TransformerModel
from auditkit.settings.model import ModelSettings


def open_checkpoint(name: str, place: Place, settings: ModelSettings, pairs: bool) -> TransformerModel:
    device = choose_device(settings.device)
    network, tokenizer = _load(name, place, settings.trust_remote_code)
    if not getattr(network, "is_quantized", False):
        network.to(device, getattr(torch, settings.precision))
    return TransformerModel(
        network.eval(), tokenizer, settings, bare_serving(network, tokenizer), pairs=pairs, name=name
    )


def _load(name: str, place: Place, trust_remote_code: bool) -> tuple[Any, Any]:
    """The classifier and its tokenizer."""
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        load = load_adapter if "adapter_config.json" in place.files else _load_whole
        network, missing, with_tokenizer = load(place, trust_remote_code)
        tokenizer = load_tokenizer(with_tokenizer, trust_remote_code)
    except InputError:
        raise
    except Exception as error:
        if "trust_remote_code" in str(error):
            raise InputError(
                f"{name} needs its own code to run on this machine. If you trust it, add "
                "--set model.trust_remote_code=true."
            ) from error
        raise unloadable(name, error) from error
    if missing:
        advice = "Give a fine-tuned checkpoint, or make one with `auditkit train`."
        if load is load_adapter:
            advice = "Train the adapter with task_type SEQ_CLS, and with those layers in modules_to_save."
        raise InputError(
            f"{name} has no trained classification head: {', '.join(missing[:3])} would be random. {advice}"
        )
    return network, tokenizer


def _load_whole(place: Place, trust_remote_code: bool) -> tuple[Any, list[str], str]:
    config = load_config(place.name, trust_remote_code)
    network, report = AutoModelForSequenceClassification.from_pretrained(
        place.name, config=config, trust_remote_code=trust_remote_code, output_loading_info=True
    )
    return network, sorted(report["missing_keys"]), place.name


def load_tokenizer(name: str, trust_remote_code: bool = False) -> Any:
    config = get_tokenizer_config(name)
    # transformers 5 writes a list here, and a class name, that transformers 4 does not know.
    options: dict[str, Any] = (
        {"extra_special_tokens": {}} if isinstance(config.get("extra_special_tokens"), list) else {}
    )
    if config.get("tokenizer_class") == "TokenizersBackend":
        return PreTrainedTokenizerFast.from_pretrained(name, **options)
    tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=trust_remote_code, **options)
    # Without tokenizer files, transformers 5 makes one that knows only its special tokens.
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise FileNotFoundError("it has no tokenizer files")
    return tokenizer
