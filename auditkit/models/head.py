"""What a network's outputs mean: one choice among classes, independent labels, or a value."""

from dataclasses import dataclass
from typing import Any, Literal

from auditkit.errors import InputError
from auditkit.settings.model import ModelSettings

Activation = Literal["softmax", "sigmoid", "none"]


@dataclass(frozen=True)
class Head:
    # Empty for a regression model.
    classes: list[str]
    multi_label: bool = False
    notice: str | None = None


def read_head(config: Any, name: str, settings: ModelSettings, served: Activation | None, wrapper: str) -> Head:
    """`served` is what the wrapper applies to the logits, which outweighs the config. None leaves it to the config."""
    if config.num_labels == 1:
        return _single(config, settings, served, wrapper)
    if settings.output == "regression" or (config.problem_type == "regression" and served in {None, "none"}):
        raise InputError(
            f"{name} has {config.num_labels} regression outputs. Audit one at a time through a function that returns "
            "it: --model file.py:function --set model.output=regression."
        )
    classes = [str(config.id2label[index]) for index in range(config.num_labels)]
    if served in {"softmax", "sigmoid"}:
        if settings.multi_label not in {None, served == "sigmoid"}:
            other = "softmax" if served == "sigmoid" else "sigmoid"
            raise InputError(
                f"model.multi_label asks for a {other}, and {wrapper} applies a {served}. Build it as you serve it, "
                "or give (model, tokenizer)."
            )
        return Head(classes, served == "sigmoid")
    multi_label = settings.multi_label
    if multi_label is None:
        multi_label = config.problem_type == "multi_label_classification"
    applied = "sigmoid" if multi_label else "softmax"
    return Head(classes, multi_label, served and f"Since {wrapper} returns logits, their {applied} is audited.")


def _single(config: Any, settings: ModelSettings, served: Activation | None, wrapper: str) -> Head:
    if served == "softmax":
        raise InputError(f"The model has one output and {wrapper} applies a softmax, so every score is 1.")
    if settings.output != "auto":
        return Head([] if settings.output == "regression" else ["0", "1"])
    regression = config.problem_type == "regression" if served is None else served == "none"
    reading, other = ("a regression value", "logits") if regression else ("a logit", "regression")
    notice = f"The model's single output is read as {reading}; model.output={other} says otherwise."
    return Head([] if regression else ["0", "1"], notice=notice)
