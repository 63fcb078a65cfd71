"""`Decision` is exported by `auditkit.data`."""

from auditkit.data.selection import Decision

__all__ = ["Decision"]
