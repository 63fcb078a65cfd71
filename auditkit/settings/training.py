"""How a classifier is fine-tuned."""

from pydantic import Field, PositiveFloat, PositiveInt

from auditkit.settings.base import Section


class TrainSettings(Section):
    base: str = Field(default="google/bert_uncased_L-2_H-128_A-2", min_length=1)
    """The pretrained model: a hub id or a folder."""
    test: str | None = None
    """The held-out rows: a split of a named or hub data set, or a second file. Unset: its test split, else a fifth."""
    limit: int = Field(default=10_000, ge=2)
    """The most rows to train on, and to test on. They are drawn at random."""
    epochs: PositiveInt | None = None
    """Unset: 2, or as many as make 500 steps, up to 30."""
    batch_size: PositiveInt = 32
    """Rows per step."""
    learning_rate: PositiveFloat | None = None
    """The peak rate. Unset: 5e-4 at a hidden size of 128, falling to 3e-5 at 768."""
    max_tokens: int = Field(default=128, ge=8)
    """Texts are cut to this many tokens for training. The test reads as much as an audit does."""
    dropout: bool = True
    """Dropout helps over several epochs, and only costs time in a single one."""
    seed: int = 0
    """The choice of rows, their order, the new head and dropout follow from this."""
    device: str = "auto"
    """A torch device. `auto` is CUDA or MPS where present, else the CPU."""
