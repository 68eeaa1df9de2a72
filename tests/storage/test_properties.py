import pytest

import entool as et

pytest.importorskip("hypothesis")
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

plain_types = arrays.boolean_dtypes() | arrays.integer_dtypes(endianness="=") | arrays.floating_dtypes(endianness="=")
leaves = st.one_of(
    st.none(), st.booleans(), st.integers(), st.floats(), st.text(), st.binary(), st.dates(),
    arrays.arrays(plain_types, arrays.array_shapes(min_dims=0, min_side=0, max_side=3)),
)  # fmt: skip
keys = st.text(max_size=3) | st.integers() | st.sampled_from(["$array", "$model", "packed", "fill", "link", "each"])
plain_data = st.recursive(leaves, lambda inner: st.lists(inner) | st.dictionaries(keys, inner), max_leaves=8)


@given(state=st.dictionaries(keys, plain_data, max_size=4), note=plain_data)
def test_any_plain_data_in_a_users_kind_come_back(state, note, path, assert_same):
    def fit(params, data, context):
        return state, {"note": note}

    kind = et.register_kind("any_state", fit=fit, evaluate=lambda state, X: X[:, 0])
    model = et.train(et.ensemble([kind(note=note)]), [1, 2], [0.5, 1.5])
    et.save(model, path)
    assert_same(model, et.load(path))
    assert model.members[0].state.keys() == state.keys()
