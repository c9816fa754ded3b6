"""The functions on stacks of frames. Gram matrices are summed over chunks of pixels, which are then projected."""

# mypy: allow-untyped-calls

import functools
import itertools
from collections.abc import Sequence
from typing import Any

import dask.array as da
import numpy as np

from shoal._arguments import Shape
from shoal._dask.arguments import Function, Placement, checked_array, checked_options, rehearse
from shoal._dask.grid import Layer, cells_of, merge_in_pairs, part
from shoal._dask.stacks import Stacks, like, members, screened, status_of
from shoal._eigh import eigh
from shoal._frames import FrameCall, moment_type, pixel_type
from shoal._frameworks import Array
from shoal._routes import route_for
from shoal._tiles import GramAccumulator, filter_frames, project_frames

_ITEM_AXES = {"frames": (None, "height", "width"), "vectors": (None, None), "means": (None,)}
_ITEM_RANKS = {name: len(axes) for name, axes in _ITEM_AXES.items()}


def _sum_tile(placement: Placement, center: bool, /, frames: Array) -> list[GramAccumulator]:
    """One for each stack of the chunk."""
    sums = []
    for index in np.ndindex(frames.shape[:-3]):
        sums.append(GramAccumulator(frames.shape[-3], frames.dtype, center=center))
        placement.run(sums[-1].add, frames[index])
    return sums


def _merged(depth: int, dtype: str, center: bool, sums: Sequence[GramAccumulator]) -> GramAccumulator:
    total = GramAccumulator(depth, dtype, center=center)  # A new one, as a task may be run again on the same inputs.
    for other in sums:
        total.merge(other)
    return total


def _merge_each(merge: Function, *lists: Sequence[GramAccumulator]) -> list[GramAccumulator]:
    return [merge(sums) for sums in zip(*lists, strict=True)]


def _gram_sums(stacks: Stacks, placement: Placement, center: bool) -> da.Array:
    """Cells over the batch, each with a list of the accumulators of its stacks."""
    frames = stacks.operands["frames"][0]
    axes = [*stacks.batch_axes, "height", "width"]
    tiles = stacks.map("gram", functools.partial(_sum_tile, placement, center), axes)
    merge = functools.partial(_merge_each, functools.partial(_merged, frames.shape[-3], frames.dtype.name, center))
    name = tiles.name.replace("gram", "sums", 1)
    layer: Layer = {}
    for cell in np.ndindex(tiles.numblocks[:-2]):
        keys = [(tiles.name, *cell, *tile) for tile in np.ndindex(tiles.numblocks[-2:])]
        layer[(name, *cell)] = merge_in_pairs(layer, (f"merge-{name}", *cell), keys, merge)
    return cells_of(name, layer, [tiles], tiles.chunks[:-2])


def _decompose(
    chunks: Sequence[Shape],
    depth: int,
    dtype: str,
    band: tuple[int, int],
    sums: Sequence[GramAccumulator],
    block_id: Shape = (),
) -> tuple[Array, ...]:
    """Eigenvalues, eigenvectors, means and status."""
    shape = tuple(sizes[number] for sizes, number in zip(chunks, block_id, strict=True))
    matrices = np.array([each.matrix for each in sums], dtype).reshape(*shape, depth, depth)
    means = np.array([each.means for each in sums], dtype).reshape(*shape, depth)
    route = route_for("eigh", (*map(sum, chunks), depth, depth), dtype)
    pairs, status = eigh(matrices, subset=band, return_status=True, route=route)
    return *pairs, means, status


def _projected(function: Function, placement: Placement, stacks: Stacks, model: Array) -> da.Array:
    stacks.chunks["component"] = (model.shape[1],)
    axes = [*stacks.batch_axes, "component", "height", "width"]
    return stacks.map(function.__name__, functools.partial(placement.run, function), axes, model.dtype)


def _analyse_whole(function: Function, placement: Placement, /, frames: Array) -> tuple[Array, ...]:
    result, status = placement.run(function, frames, return_status=True)
    return *members(result), status


def analyse(function: Function, arguments: dict[str, Any]) -> Any:
    """`pca` or `pca_filter`."""
    name = function.__name__
    placement, return_status = Placement(arguments.pop("device")), arguments.pop("return_status")
    arrays = {"frames": checked_array("frames", arguments.pop("frames"))}
    function = functools.partial(function, **checked_options(arguments))
    model = rehearse(function, arrays, _ITEM_RANKS)
    stacks = Stacks(arrays, _ITEM_AXES)

    if len(stacks.chunks["height"]) == len(stacks.chunks["width"]) == 1:
        stacks = Stacks(arrays, {"frames": [None] * 3})
        cells = stacks.map(name, functools.partial(_analyse_whole, function, placement), stacks.batch_axes)
        cells = cells if return_status else screened(cells, FrameCall.nouns)
        results = [part(cells, i, array.shape[1:], array.dtype) for i, array in enumerate(members(model))]
    else:
        frames, center = stacks.cut("frames"), bool(arguments["center"])
        depth, dtype = frames.shape[-3], moment_type(pixel_type(frames.dtype.name))
        begin, end = int(arguments["begin"]), int(arguments["end"])
        sums = _gram_sums(stacks, placement, center)
        task = functools.partial(_decompose, sums.chunks, depth, dtype, (begin, end))
        cells = sums.map_blocks(task, token="shoal-components", meta=sums._meta)
        cells = cells if return_status else screened(cells, FrameCall.nouns)
        values, vectors = part(cells, 0, (end - begin,), np.float64), part(cells, 1, (depth, end - begin), dtype)
        arrays = {"frames": frames, "vectors": vectors} | ({"means": part(cells, 2, (depth,), dtype)} if center else {})
        last_step = project_frames if name == "pca" else filter_frames
        results = [_projected(last_step, placement, Stacks(arrays, _ITEM_AXES), members(model)[0]), values, vectors]
    return (like(model, results), status_of(cells)) if return_status else like(model, results)


def project(function: Function, arguments: dict[str, Any]) -> da.Array:
    """`project_frames` or `filter_frames`."""
    placement = Placement(arguments.pop("device"))
    given = {name: value for name, value in arguments.items() if name != "means" or value is not None}
    arrays = {name: checked_array(name, value) for name, value in given.items()}
    model = rehearse(function, arrays, _ITEM_RANKS)
    stacks = Stacks(arrays, _ITEM_AXES)
    if stacks.batch_shape != arrays["frames"].shape[:-3]:
        found = ", ".join(f"{name} has shape {array.shape}" for name, array in arrays.items())
        raise ValueError(f"the leading axes do not broadcast to those of frames: {found}")
    return _projected(function, placement, stacks, model)


def accumulate(function: Function, arguments: dict[str, Any]) -> None:
    """`GramAccumulator.add`. It changes the accumulator, and so it computes at once."""
    total: GramAccumulator = arguments["self"]
    placement = Placement(arguments["device"])
    arrays = {"frames": checked_array("tiles", arguments["tiles"])}
    rehearse(lambda frames: function(total, frames), arrays, _ITEM_RANKS)
    sums = _gram_sums(Stacks(arrays, _ITEM_AXES), placement, total._center)
    for other in itertools.chain.from_iterable(da.compute(*sums.to_delayed().flat)):
        total.merge(other)
