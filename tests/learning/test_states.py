import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streetsafe.learning import states


@pytest.mark.slow
@given(st.lists(st.tuples(st.integers(0, 50), st.booleans()), min_size=2, max_size=30))
def test_bit_1_encodes_less_safe_side(rows):
    table = pd.DataFrame(rows, columns=["x", "safe"], dtype=float)
    thresholds = states.fit_thresholds(table[["x"]], table["safe"])
    bits = states.encode_states(table, thresholds)["x"]
    safety_aligned_values = table["x"] * np.sign(((table["x"] - table["x"].mean()) * table["safe"]).sum().round(9))
    assert not safety_aligned_values[bits == 1].mean() > safety_aligned_values[bits == 0].mean()
    assert states.format_state_bits(bits.to_frame()).tolist() == bits.astype(str).tolist()
