import itertools

import numpy as np
import pytest
from hypothesis import strategies as st

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")


def _refuse(*_, **__):
    raise AssertionError("something was computed at the call")


def lazily(function, *args, **kwargs):
    """Calls it, and fails if that computes anything."""
    with dask.config.set(scheduler=_refuse):
        return function(*args, **kwargs)


def _frozen(chunk):
    chunk = np.array(chunk)
    chunk.flags.writeable = False
    return chunk


def chunked(array, chunks):
    """Its chunks come from tasks, and are read-only: a task that wrote into its input would fail."""
    return da.from_array(array, chunks).map_blocks(_frozen, dtype=array.dtype, meta=np.empty((0,) * array.ndim))


@st.composite
def chunkings(draw, shape, most_cuts=2):
    """Uneven, and at times with empty chunks."""
    cuts = [sorted(draw(st.lists(st.integers(0, size), max_size=most_cuts))) for size in shape]
    return tuple(
        tuple(end - begin for begin, end in itertools.pairwise([0, *places, size]))
        for places, size in zip(cuts, shape, strict=True)
    )


def some_chunked(data, arrays, most_cuts=2):
    """At least one of the arrays becomes a Dask array, each in chunks of its own."""
    names = data.draw(st.sets(st.sampled_from(list(arrays)), min_size=1), label="lazy")
    return {
        name: chunked(array, data.draw(chunkings(array.shape, most_cuts), label=name)) if name in names else array
        for name, array in arrays.items()
    }


def computed(lazy):
    return dask.compute(lazy, scheduler="sync")[0]


def _leaves(result):
    return [leaf for part in result for leaf in _leaves(part)] if isinstance(result, tuple) else [result]


def _types(result):
    return (type(result), *map(_types, result)) if isinstance(result, tuple) else None


def assert_gives(lazy, expected, compare=np.testing.assert_array_equal):
    """The tuples, shapes and types are right beforehand, and every chunk is what it was declared to be."""
    assert _types(lazy) == _types(expected)
    leaves = _leaves(lazy)
    values, blocks = computed((leaves, [list(array.to_delayed(optimize_graph=False).flat) for array in leaves]))
    for array, value, chunks, wanted in zip(leaves, values, blocks, _leaves(expected), strict=True):
        assert (array.shape, array.dtype) == (wanted.shape, wanted.dtype)
        assert [(x.shape, x.dtype) for x in chunks] == [(x, array.dtype) for x in itertools.product(*array.chunks)]
        compare(np.asarray(value), np.asarray(wanted))


def assert_same_refusal(function, arrays, **options):
    """The call with Dask arrays raises at once, and what the call in memory raises."""
    with pytest.raises((TypeError, ValueError)) as expected:
        function(**arrays, **options)
    with pytest.raises(expected.type) as found:
        lazily(function, **{name: da.from_array(array, 2) for name, array in arrays.items()}, **options)
    np.testing.assert_equal((found.type, str(found.value)), (expected.type, str(expected.value)))
