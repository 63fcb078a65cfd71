"""`run_digest` is in `folder`."""

from auditkit.records.folder import run_digest

__all__ = ["run_digest"]
