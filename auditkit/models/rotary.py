"""A config that transformers 5 wrote, read by transformers 4.

Version 5 keeps the rotary position settings in `rope_parameters`. Version 4 passes over that key and takes its own
defaults, which gives another model and no warning.
"""

from typing import Any

import transformers
from transformers import AutoConfig, PretrainedConfig

from auditkit.errors import InputError

# Version 4's names for the base of the global layers, and of the local ones.
_BASES = {
    "modernbert": ("global_rope_theta", "local_rope_theta"),
    "gemma3_text": ("rope_theta", "rope_local_base_freq"),
}


def load_config(name: str, trust_remote_code: bool = False, **overrides: Any) -> Any:
    """Load a network's config. Raise InputError if it has rotary settings that this transformers cannot express."""
    config = AutoConfig.from_pretrained(name, trust_remote_code=trust_remote_code, **overrides)
    parts = [config, *(each for each in vars(config).values() if isinstance(each, PretrainedConfig))]
    newer = [part for part in parts if getattr(part, "rope_parameters", None)]
    if newer and transformers.__version__.startswith("4.") and not _saved_again_by_4(name):
        for part in newer:
            _translate(part, name)
    return config


def _saved_again_by_4(name: str) -> bool:
    """Such a config has both spellings, and the network was trained and is served with the older one."""
    saved, _ = PretrainedConfig.get_config_dict(name)
    return saved.get("transformers_version", "").startswith("4.") and any(key.endswith("rope_theta") for key in saved)


def _translate(config: Any, name: str) -> None:
    parameters = vars(config).pop("rope_parameters")
    by_layer = all(isinstance(each, dict) for each in parameters.values())
    values = _by_layer(config, parameters) if by_layer else _flat(config, parameters)
    if values is None or not all(hasattr(config, key) for key in values):
        raise InputError(
            f"{name} was saved by transformers 5, and transformers {transformers.__version__} cannot express its "
            f"rope_parameters for a {config.model_type} model, so the scores would be another model's. Serve it from "
            "its own environment, and give --model its URL."
        )
    config.update(values)


def _flat(config: Any, parameters: dict[str, Any]) -> dict[str, Any]:
    rest = dict(parameters)
    values: dict[str, Any] = {key: rest.pop(key) for key in ("rope_theta", "partial_rotary_factor") if key in rest}
    if values.get("partial_rotary_factor") == 1 and not hasattr(config, "partial_rotary_factor"):
        del values["partial_rotary_factor"]
    if "partial_rotary_factor" in values and hasattr(config, "rotary_pct"):
        values["rotary_pct"] = values["partial_rotary_factor"]
    if rest.get("rope_type", rest.get("type", "default")) != "default":
        values["rope_scaling"] = rest
    return values


def _by_layer(config: Any, parameters: dict[str, dict[str, Any]]) -> dict[str, Any] | None:
    wide, near = (_flat(config, parameters.get(kind, {})) for kind in ("full_attention", "sliding_attention"))
    if config.model_type not in _BASES:
        return wide if wide == near else None
    if near.keys() - {"rope_theta"}:
        return None
    global_key, local_key = _BASES[config.model_type]
    values = {global_key if key == "rope_theta" else key: value for key, value in wide.items()}
    values |= dict.fromkeys([local_key] if near else [], near.get("rope_theta"))
    if config.model_type == "modernbert" and (kinds := getattr(config, "layer_types", None)):
        # Version 4 knows only a global layer at every so many.
        is_global = [kind == "full_attention" for kind in kinds]
        step = [*is_global[1:], True].index(True) + 1
        if is_global != [index % step == 0 for index in range(len(kinds))]:
            return None
        values["global_attn_every_n_layers"] = step
    return values
