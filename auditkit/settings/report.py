"""Whose audit this is. These only label the report, so they block neither a resume nor a comparison."""

from pydantic import Field

from auditkit.settings.base import Section


class ReportSettings(Section):
    title: str | None = Field(default=None, max_length=200)
    """The report's title."""
    owner: str | None = Field(default=None, max_length=200)
    """The person or team that answers for the model."""
    model_version: str | None = Field(default=None, max_length=200)
    """The model's version, as you name it."""
    intended_use: str | None = Field(default=None, max_length=2000)
    """What the model and its explanations are for."""


LABELS = tuple(f"report.{name}" for name in ReportSettings.model_fields)
