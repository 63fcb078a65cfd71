"""The axes on which every explainer is judged, in the order of every output."""

from auditkit.verdict.faithfulness import FAITHFULNESS
from auditkit.verdict.stability import STABILITY

AXES = {axis.name: axis for axis in (FAITHFULNESS, STABILITY)}
