"""Lists that were written out in a CSV cell."""

import numpy as np
import pandas as pd
import pytest
from functions import Linear
from hypothesis import given
from hypothesis import strategies as st

import auditkit
from auditkit.data.cells import unpacked

WORDS = st.text() | st.sampled_from(["np.str_('a')", "array(", "a b", ", dtype=x", 'it\'s "so"'])
WEIGHTS = st.floats(allow_nan=False, allow_infinity=False)


@given(st.lists(st.tuples(WORDS, WEIGHTS)))
def test_numpys_scalars_are_read_as_their_values(pairs):
    pairs = [(str(np.str_(word)).rstrip("\0"), weight) for word, weight in pairs]
    assert unpacked(str([(np.str_(word), np.float64(weight)) for word, weight in pairs])) == pairs


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        (str(np.array([[0.5, -1], [2e-9, 3]])), [[0.5, -1], [2e-9, 3]]),
        (str([np.array([0.5, 1], dtype="float32"), np.True_]), [[0.5, 1], True]),
        (str({np.str_("fine"): np.int64(2)}), {"fine": 2}),
        ("[tensor(0.5000), tensor(-1.)]", [0.5, -1]),
    ],
)
def test_other_values_as_numpy_and_torch_print_them(cell, value):
    assert unpacked(cell) == value


def test_a_cell_is_never_run(tmp_path):
    cell = f"[np.str_(open({str(tmp_path / 'made')!r}, 'w'))]"
    assert unpacked(cell) == cell
    assert not (tmp_path / "made").exists()


def test_limes_list_is_audited_from_the_csv_that_pandas_wrote(tmp_path):
    as_list = [(np.str_("good"), np.float64(0.5)), (np.str_("story"), np.float64(0.125))]
    answers = [as_list, np.array([0, 0.5, 0.125]), (0, 0.5, 0.125)]
    pd.DataFrame({"text": "a good story", "lime": answers}).to_csv(tmp_path / "a.csv")
    run = auditkit.audit(
        tmp_path / "a.csv", Linear(), "column:lime", attack="none", out=tmp_path / "run", progress=False
    )
    found = [[(unit["text"], unit["weight"]) for unit in record["explanation"][:2]] for record in run.records]
    assert found == [[("good", 0.5), ("story", 0.125)]] * 3
