"""Named data sets, users' files and Python objects as rows, and the choice of the rows to audit."""

from auditkit.data.opening import open_source
from auditkit.data.selection import Selection, choose
from auditkit.data.source import Row, Source

__all__ = ["Row", "Selection", "Source", "choose", "open_source"]
