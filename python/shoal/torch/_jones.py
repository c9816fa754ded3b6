"""Jones chains. The gradient by a term is a chain too, summed over the axes that the term lacks."""

from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor

import shoal
from shoal._jones import OUTPUT_SCHEMA, checked_schemas, chosen_terms
from shoal.torch._common import promoted

_BETWEEN_SCHEMAS = "\x1f"  # An operator takes no list of strings.


def _names(schema: str) -> list[str]:
    """Of a schema that the operator has checked, or will."""
    return [name.strip() for name in schema.strip()[1:-1].split(",") if name.strip()]


@torch.library.custom_op("shoal::jones_multiply", mutates_args=())
def _multiply(
    terms: list[Tensor], schemas: str, output_schema: str, squeeze: bool, adjoint: list[bool], inverse: list[bool]
) -> Tensor:
    adjoints, inverses = ([k for k, flag in enumerate(flags) if flag] for flags in (adjoint, inverse))
    own = schemas.split(_BETWEEN_SCHEMAS)
    return shoal.jones_multiply(terms, own, output_schema, squeeze, adjoint=adjoints, inverse=inverses)


def _axes(terms: Sequence[Tensor], schemas: str, output_schema: str, squeeze: bool) -> dict[str, int]:
    """`shoal.jones_shape`, for sizes that may be symbols."""
    pairs = zip(terms, schemas.split(_BETWEEN_SCHEMAS), strict=True)
    sizes = {name: size for term, schema in pairs for name, size in zip(_names(schema), term.shape, strict=False)}
    sizes["corr"] = 4
    return {name: sizes.get(name, 1) for name in _names(output_schema) if name in sizes or not squeeze}


def _new_product(terms: list[Tensor], schemas: str, output_schema: str, squeeze: bool, *_: list[bool]) -> Tensor:
    return terms[0].new_empty(tuple(_axes(terms, schemas, output_schema, squeeze).values()))


def _keep_arguments(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    ctx.save_for_backward(*inputs[0])
    ctx.options = inputs[1:]


def _as_term(gradient: Tensor, axes: list[str], term: Tensor, names: list[str], adjoint: bool) -> Tensor:
    """From the gradient by a full matrix at each item of the product."""
    lacking = [k for k, name in enumerate(axes[:-1]) if name not in names]
    a, b, c, d = (gradient.sum(lacking) if lacking else gradient).unbind(-1)
    count = term.shape[names.index("corr")] if "corr" in names else 1
    entries = [a + d] if count == 1 else [a, d] if count == 2 else [a, c, b, d] if adjoint else [a, b, c, d]
    gradient = torch.stack(entries, -1) if "corr" in names else entries[0]
    kept = [name for name in axes if name in names]
    return (gradient.conj_physical() if adjoint else gradient).permute([kept.index(name) for name in names])


def _gradients(ctx: Any, gradient: Tensor) -> tuple[Any, ...]:
    """For P M S the gradient by M is P^H G S^H. If M is an inverse, it joins both P and S, and the sign changes."""
    terms = ctx.saved_tensors
    schemas, output_schema, squeeze, adjoint, inverse = ctx.options
    axes = list(_axes(terms, schemas, output_schema, squeeze))
    schema = f"({','.join(axes)})"
    own = schemas.split(_BETWEEN_SCHEMAS)
    links = [(term, own[k], not adjoint[k], inverse[k]) for k, term in enumerate(terms)]

    def by_term(k: int) -> Tensor:
        before, after = (links[: k + 1], links[k:]) if inverse[k] else (links[:k], links[k + 1 :])
        chain = [*before[::-1], (gradient, schema, False, False), *after[::-1]]
        factors, names, adjoints, inverses = map(list, zip(*chain, strict=True))
        full = _multiply(factors, _BETWEEN_SCHEMAS.join(names), schema, False, adjoints, inverses)
        found = _as_term(full, axes, terms[k], _names(own[k]), adjoint[k])
        return -found if inverse[k] else found

    return [by_term(k) if wanted else None for k, wanted in enumerate(ctx.needs_input_grad[0])], *[None] * 5


_multiply.register_fake(_new_product)
_multiply.register_autograd(_gradients, setup_context=_keep_arguments)


def jones_multiply(
    terms: Sequence[Tensor],
    schemas: Sequence[str],
    output_schema: str = OUTPUT_SCHEMA,
    squeeze: bool = False,
    *,
    adjoint: Iterable[int] = (),
    inverse: Iterable[int] = (),
) -> Tensor:
    """`shoal.jones_multiply`. The gradient by each term passes through one array of the product's size."""
    if not terms:
        raise ValueError("there are no terms, expected at least one")
    joined = _BETWEEN_SCHEMAS.join(checked_schemas(terms, schemas))
    flags = chosen_terms("adjoint", adjoint, len(terms)), chosen_terms("inverse", inverse, len(terms))
    complex_terms = [term.to(torch.promote_types(term.dtype, torch.complex64)) for term in promoted(*terms)]
    return _multiply(complex_terms, joined, output_schema, bool(squeeze), *flags)
