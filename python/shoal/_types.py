"""The types in which arguments are solved, by NumPy's names."""

from collections.abc import Sequence

from shoal._arguments import Argument

REAL_TYPES = {"float32": "float32", "float64": "float64", "complex64": "float32", "complex128": "float64"}
COMPLEX_TYPES = {"float32": "complex64", "float64": "complex128", "complex64": "complex64", "complex128": "complex128"}


def computing_type(name: str, type_name: str) -> str:
    """The type in which an argument of this type is solved."""
    if type_name in REAL_TYPES:
        return type_name
    if type_name.startswith(("int", "uint", "bool")):
        return "float64"
    # The last words are NumPy's, which callers match.
    raise TypeError(
        f"{name} has type {type_name}, expected {', '.join(REAL_TYPES)} or integers; others are unsupported in linalg"
    )


def common_type(inputs: Sequence[Argument], weak: Sequence[Argument | complex] = ()) -> str:
    """The type in which these are solved together."""
    names = {computing_type(argument.name, name) for argument in inputs for name in argument.type_names()}
    double = not names.isdisjoint(("float64", "complex128"))
    for number in weak:
        if isinstance(number, Argument):
            names.update(computing_type(number.name, name) for name in number.type_names())
        elif number.imag != 0:
            names.add("complex64")
    if names.isdisjoint(("complex64", "complex128")):
        return "float64" if double else "float32"
    return "complex128" if double else "complex64"
