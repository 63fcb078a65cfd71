"""Which model is audited, and how it is called."""

from typing import Annotated, Literal, Self

from pydantic import Field, JsonValue, NonNegativeInt, PositiveFloat, PositiveInt

from auditkit.settings.base import Names, Section

# The texts in one request to a URL. With 16 requests, that is a quarter of text-embeddings-inference's 512 permits.
REQUEST_TEXTS = 8


class ModelSettings(Section):
    name: str | None = None
    """A hub id, a folder, a URL, a .joblib file, or file.py:name. The sentiment data sets have a default."""
    classes: Names | None = None
    """The classes' names in the order of the model's outputs, where the model does not know them."""
    output: Literal["auto", "probabilities", "logits", "labels", "regression"] = "auto"
    """What a function, a prompt or a single-output head returns. `auto` refuses to guess where it is ambiguous."""
    label: str | None = None
    """The output of a multi-label model that is explained, by name or number. Unset: each document's highest."""
    multi_label: bool | None = None
    """Whether the outputs are independent, and not one choice among classes. Unset: as the model shows it."""
    device: str = "auto"
    """A torch device. `auto` is CUDA or MPS where present, else the CPU."""
    precision: Literal["float32", "float16", "bfloat16"] = "float32"
    """Half precision is quicker on a GPU, and audits a slightly different model."""
    batch_size: PositiveInt | None = None
    """The most inputs in a call. Unset: 32 for a function, 256 for scikit-learn, 8 for a URL, and else by tokens."""
    max_tokens: PositiveInt | None = None
    """Cut documents to this many tokens, special ones included, if you serve the model with a lower limit."""
    cache_megabytes: PositiveFloat = 256
    """The memory bound of the cache in front of the model."""
    trust_remote_code: bool = False
    """Let a hub model run its own code on this machine."""
    max_inputs: PositiveInt | None = None
    """The most inputs that one command sends to the model, retries included. The run stops there, and can resume."""
    retries: NonNegativeInt = 10
    """Further tries when a service is busy. A call that breaks gets half as many, and a 503 four times as many."""
    concurrency: Annotated[int, Field(ge=1, le=256)] = 16
    """The most requests that a run has under way to a URL, over all of its workers."""
    prompt: str | None = None
    """For an OpenAI-compatible URL: asks for one of model.classes, with {text}, and {pair}, for the document."""
    system_prompt: str | None = None
    """The system message that goes before model.prompt."""
    served_name: str | None = None
    """The model's name on an OpenAI-compatible server."""
    body: dict[str, JsonValue] | None = None
    """Further fields for each request to a URL, as in {top_logprobs = 5}. They are recorded, so give no key here."""
    send_key_over_http: bool = False
    """Let AUDITKIT_API_KEY travel unencrypted to another machine."""

    def shared_by(self, workers: int) -> Self:
        """Gives the settings of one of so many workers, which together load a server no more than one process would."""
        requests = max(1, self.concurrency // workers)
        texts = self.batch_size or REQUEST_TEXTS
        share = max(1, texts * self.concurrency // (workers * requests))
        return self.model_copy(update={"concurrency": requests, "batch_size": min(texts, share)})

    @property
    def wants_multi_label(self) -> bool:
        return self.label is not None if self.multi_label is None else self.multi_label
