"""Which model is audited, and how it is called."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, PositiveFloat, PositiveInt

from auditkit.settings.base import Section, split_names


class ModelSettings(Section):
    name: str | None = None
    """A hub id, a folder, or file.py:name. The sentiment data sets have a default."""
    classes: Annotated[tuple[str, ...] | None, BeforeValidator(split_names)] = None
    """The classes' names in the order of the model's outputs, where the model does not know them."""
    output: Literal["auto", "probabilities", "logits", "regression"] = "auto"
    """What a function or a single-output head returns. `auto` refuses to guess where it is ambiguous."""
    label: str | None = None
    """The output of a multi-label model that is explained, by name or number. Unset: each document's highest."""
    multi_label: bool | None = None
    """Whether the outputs are independent, and not one choice among classes. Unset: as the model shows it."""
    device: str = "auto"
    """A torch device. `auto` is CUDA or MPS where present, else the CPU."""
    precision: Literal["float32", "float16", "bfloat16"] = "float32"
    """Half precision is quicker on a GPU, and audits a slightly different model."""
    batch_size: PositiveInt | None = None
    """The most inputs in one call. Unset: 32 for a function, and by token count for a Hugging Face model."""
    max_tokens: PositiveInt | None = None
    """Cut documents to this many tokens, special ones included, if you serve the model with a lower limit."""
    cache_megabytes: PositiveFloat = 256
    """The memory bound of the cache in front of the model."""
    trust_remote_code: bool = False
    """Let a hub model run its own code on this machine."""

    @property
    def wants_multi_label(self) -> bool:
        return self.label is not None if self.multi_label is None else self.multi_label
