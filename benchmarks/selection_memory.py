"""The peak memory of drawing 20 rows from a file: python benchmarks/selection_memory.py FILE"""

import resource
import sys
import time
from types import SimpleNamespace
from typing import Any

from auditkit.data import choose, open_source
from auditkit.settings.data import DataSettings, SelectSettings

if __name__ == "__main__":
    model: Any = SimpleNamespace(classes=["NEGATIVE", "POSITIVE"], multi_label=False, label=None)
    drawn = choose(open_source(DataSettings(dataset=sys.argv[1])), SelectSettings(limit=20, shuffle=True), 0, model)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"{drawn.info.rows:,} rows, {peak / 1e6:.0f} MB, {time.process_time():.0f} s of processor time")
