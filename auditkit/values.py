"""The base of everything that is written as JSON."""

from pydantic import BaseModel, ConfigDict


class Value(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)
