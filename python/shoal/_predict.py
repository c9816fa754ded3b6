"""Visibilities from a model of the sky."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from shoal import _core
from shoal._dispatch import dispatched
from shoal._frameworks import Array, framework_of
from shoal._tensors import TensorCall

TERMS = ("dde1_jones", "source_coh", "dde2_jones", "die1_jones", "base_vis", "die2_jones")


def checked_indices(name: str, given: Array) -> NDArray[np.int64]:
    """One for each row, on the host."""
    indices = framework_of(given).to_numpy(given)
    if indices.dtype.kind not in "iu" and indices.size > 0:
        raise TypeError(f"{name} has type {indices.dtype}, expected integers")
    if indices.ndim != 1:
        raise ValueError(f'{name} has shape {indices.shape}, expected the one axis "row"')
    return np.require(indices, np.int64, ["C", "A"])


def given_terms(terms: Sequence[Array | None]) -> dict[str, Array]:
    """Those that are not None, from all in the order of `TERMS`."""
    given = {name: term for name, term in zip(TERMS, terms, strict=True) if term is not None}
    if not given:
        raise ValueError(f"no term is given, expected at least one of {', '.join(TERMS)}")
    return given


def extra_types(call: TensorCall) -> dict[str, str]:
    """Of the arrays that follow the terms, in the extension's order."""
    return {"flags": "bool", "observed": call.complex_type, "weights": call.real_type}


@dispatched
def predict_vis(
    time_index: Array,
    antenna1: Array,
    antenna2: Array,
    dde1_jones: Array | None = None,
    source_coh: Array | None = None,
    dde2_jones: Array | None = None,
    die1_jones: Array | None = None,
    base_vis: Array | None = None,
    die2_jones: Array | None = None,
    *,
    flags: Array | None = None,
    observed: Array | None = None,
    weights: Array | None = None,
    device: str | None = None,
    out: Array | None = None,
) -> Array:
    """V = G_p (B + sum over sources of E_p X E_q^H) G_q^H, of shape `(row, chan, ...)`, as codex-africanus has it.

    `...` is `(2, 2)`, `(2,)` or `(1,)`, alike in all terms. Each term is optional, but E and G come in pairs. With
    `observed` the result is `(V, chi_squared)`, with the sum of `weights * abs(V - observed)**2` in float64.

    Args:
        time_index: The time of each row, which counts from the least of them. Indices are best kept on the host.
        antenna1: p for each row.
        antenna2: q for each row.
        dde1_jones: E_p, `(source, time, ant, chan, ...)`.
        source_coh: X, `(source, row, chan, ...)`.
        dde2_jones: E_q.
        die1_jones: G_p, `(time, ant, chan, ...)`.
        base_vis: B, `(row, chan, ...)`.
        die2_jones: G_q.
        flags: Of V's shape, or `(row, chan)`. Where it is set, V is zero and adds nothing to chi squared.
        observed: Of V's shape.
        weights: Real, and shaped as `flags` may be.
        device: "cuda" streams host data through a GPU.
        out: An array for V, which may be `base_vis`.
    """
    terms = given_terms((dde1_jones, source_coh, dde2_jones, die1_jones, base_vis, die2_jones))
    times = checked_indices("time_index", time_index)
    antennas = checked_indices("antenna1", antenna1), checked_indices("antenna2", antenna2)
    call = TensorCall(device, terms)
    extras = zip(extra_types(call).items(), (flags, observed, weights), strict=True)
    views = [call.terms.get(name) for name in TERMS]
    views += [None if array is None else call.extra(name, array, type_name) for (name, type_name), array in extras]
    vis, vis_view = call.tensor("out", tuple(_core.predict_shape(len(times), views)), out, call.complex_type)
    total, total_view = (None, None) if observed is None else call.tensor("chi_squared", (), None, "float64")
    _core.predict_vis(call.context, times, *antennas, views, vis_view, total_view)
    call.wait_if_needed()
    return vis if observed is None else (vis, total[()] if isinstance(total, np.ndarray) else total)
