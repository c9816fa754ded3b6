"""The manual's links lead somewhere, and its reference agrees with the code."""

import ast
import inspect
import re

import pytest
from manual import PAGES, ROOT, anchors, column, links

import shoal

REFERENCE = ROOT / "docs" / "reference.md"
HEADERS = ROOT / "include" / "shoal"
SHARED_ARGUMENTS = {"device", "out", "return_status", "route"}


def quoted(heading):
    """The pieces of code in that column of the reference."""
    return [piece for cell in column(REFERENCE, heading) for piece in re.findall(r"`([^`]+)`", cell)]


def listed(heading):
    return {piece.partition("(")[0] for piece in quoted(heading)}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings_that_exist(page):
    for link in links(page):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_leads_to_every_page():
    readme, *others = PAGES
    assert set(others) <= {ROOT / link.partition("#")[0] for link in links(readme)}


def test_the_reference_lists_exactly_the_public_python_names():
    names = set(shoal.__all__)
    for owner in (shoal.PcaPlan, shoal.GramAccumulator):
        names |= {f"{owner.__name__}.{name}" for name in vars(owner) if not name.startswith("_")}
    assert listed("Python") == names


def test_the_reference_lists_exactly_the_torch_operators():
    source = (ROOT / "python" / "shoal" / "torch" / "__init__.py").read_text("utf-8")  # PyTorch need not be installed.
    assert listed("`shoal.torch`") == set(ast.literal_eval(source.partition("__all__ = ")[2]))


def test_the_reference_gives_python_functions_their_own_arguments_and_defaults():
    for name in shoal.__all__:
        if inspect.isfunction(function := getattr(shoal, name)):
            signature = inspect.signature(function)
            own = [
                p.replace(annotation=p.empty) for p in signature.parameters.values() if p.name not in SHARED_ARGUMENTS
            ]
            assert f"{name}{inspect.Signature(own)}".replace("'", '"') in quoted("Python")


def test_the_reference_lists_exactly_the_c_functions():
    assert listed("C") == set(re.findall(r"SHOAL_API [^(]*?(\w+)\(", (HEADERS / "shoal.h").read_text("utf-8")))


def test_the_reference_lists_exactly_the_fortran_subroutines():
    source = (ROOT / "bindings" / "fortran" / "shoal.f90").read_text("utf-8")
    assert listed("Fortran") == set(re.findall(r"^ *subroutine (\w+)", source, re.MULTILINE))


def test_the_reference_lists_all_that_cpp_exports_and_nothing_that_it_lacks():
    source = "".join(header.read_text("utf-8") for header in HEADERS.glob("*.hpp"))
    source = re.sub(r"namespace detail \{.*?// namespace detail|//[^\n]*", "", source, flags=re.DOTALL)
    functions = re.findall(r"^SHOAL_API [^(]*?(\w+)\(", source, re.MULTILINE)
    classes = re.findall(r"^class SHOAL_API (\w+)", source, re.MULTILINE)
    words = {word for name in listed("C++") for word in name.split("::")}
    assert functions
    assert classes
    assert {*functions, *classes} <= words <= set(re.findall(r"\w+", source))
