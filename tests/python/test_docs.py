"""Runs the code in the manual.

A page's Python blocks and `shoal` commands run in order, in one namespace and folder. A block in a compiled language
is a whole program, and is built by the command that the manual gives. Comments in the code say what to expect:
"Prints: TEXT" is part of the output, "Exits with N" is a command's exit status, and "Needs a GPU" is just that.
"""

import ast
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import imported
from manual import PAGES, ROOT, blocks, commands

import shoal

# For each language: its file, its compiler, and the page that gives the command.
COMPILED = {
    "c": ("main.c", "gcc", "c.md"),
    "cpp": ("main.cpp", "g++", "cpp.md"),
    "cuda": ("main.cu", "nvcc", "cpp.md"),
    "fortran": ("main.f90", "gfortran", "fortran.md"),
}
NOT_RUN = {"text", "json", "cmake", "toml"}
FRAMEWORKS = {"cupy", "jax", "torch"}
OPTIONAL = FRAMEWORKS | {"dask", "distributed", "xarray"}
ON_GPU = re.compile(r'Needs a GPU|"cuda(:\d)?"|--device cuda|import cupy')
BLOCKS = [block for page in PAGES for block in blocks(page)]


def own_needs(code):
    modules = set(re.findall(r"^\s*(?:import|from) (?:shoal\.)?(\w+)", code, re.MULTILINE))
    return frozenset(modules & OPTIONAL | ({"gpu"} if ON_GPU.search(code) else set()))


def names(code):
    """Those that the code binds, and those that it takes from earlier blocks."""
    bound, read = set(), set()
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Name):
            (read if isinstance(node.ctx, ast.Load) else bound).add(node.id)
        elif isinstance(node, ast.alias):
            bound.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.FunctionDef):
            bound.add(node.name)
    return bound, read - bound


def steps(page):
    """Each Python block and command with its needs, which include those of the blocks whose names it uses."""
    needs_of_name = {}
    for block in blocks(page):
        if block.language == "python":
            bound, taken = names(block.code)
            needs = own_needs(block.code).union(*(needs_of_name.get(name, ()) for name in taken))
            needs_of_name |= dict.fromkeys(bound, needs)
            yield block, needs
        for line in commands(block, "shoal"):
            yield block._replace(code=line), own_needs(line)


def readings():
    """A page is read once for each set of needs among its steps, by a reader who has just those."""
    for page in PAGES:
        found = list(steps(page))
        for has in dict.fromkeys(needs for _, needs in found):
            possible = [block for block, needs in found if needs <= has]
            yield pytest.param(possible, has, id="+".join([page.name, *sorted(has)]))


def shell(line, folder, **variables):
    """Its exit status, and all that it wrote."""
    script = f'shoal() {{ {shlex.quote(sys.executable)} -m shoal "$@"; }}\nexec 2>&1\n{line}'
    done = subprocess.run(script, shell=True, cwd=folder, env=os.environ | variables, stdout=subprocess.PIPE, text=True)
    return done.returncode, done.stdout


def assert_prints(block, output):
    for promised in re.findall(r"Prints: (.*?)(?: \*/)?$", block.code, re.MULTILINE):
        assert promised in " ".join(output.split()), f"{block} printed {output}"


def installed(compiler):
    """It may be there only with its version in its name, or in CUDA's own folder."""
    folders = [*os.get_exec_path(), "/usr/local/cuda/bin"]
    versions = [path for folder in folders for path in sorted(Path(folder).glob(f"{compiler}-[0-9]*"), reverse=True)]
    path = shutil.which(compiler, path=os.pathsep.join(folders)) or next(iter(versions), None)
    if path is None:
        pytest.skip(f"there is no {compiler}")
    return shlex.quote(str(path))


def build_command(block):
    """The last that the page gives before the block, or else the first on the page for its language."""
    _, compiler, home = COMPILED[block.language]
    earlier = [other for other in reversed(blocks(block.page)) if other.line < block.line]
    line = next(line for other in [*earlier, *blocks(ROOT / "docs" / home)] for line in commands(other, compiler))
    return line.replace(compiler, installed(compiler), 1)


@pytest.mark.parametrize(("possible", "has"), list(readings()))
def test_the_python_and_the_commands_of_a_page_run(possible, has, request, tmp_path, monkeypatch, capsys):
    if "gpu" in has:
        request.getfixturevalue("gpu")
    for module in sorted(has & OPTIONAL):
        (imported if module in FRAMEWORKS else pytest.importorskip)(module)
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for block in possible:
        if block.language == "python":
            exec(compile("\n" * block.line + block.code, block.page, "exec"), namespace)  # With the page's own lines.
            output = capsys.readouterr().out
        else:
            status, output = shell(block.code, tmp_path)
            promised = re.search(r"Exits with (\d)", block.code)
            assert status == (int(promised[1]) if promised else 0), f"{block}: {block.code}\n{output}"
        assert_prints(block, output)


@pytest.mark.parametrize("block", [block for block in BLOCKS if block.language in COMPILED], ids=str)
def test_a_program_builds_against_the_package_and_runs(block, request, tmp_path):
    (tmp_path / COMPILED[block.language][0]).write_text(block.code, "utf-8")
    status, output = shell(build_command(block), tmp_path, PREFIX=shoal.__path__[0], LC_ALL="C")
    if "created by a different version of GNU Fortran" in output:
        pytest.skip("the package's .mod files are for another version of gfortran")
    assert status == 0, output
    if ON_GPU.search(block.code):
        request.getfixturevalue("gpu")
    status, output = shell("./a.out", tmp_path)
    assert status == 0, output
    assert_prints(block, output)


def test_no_block_escapes_by_the_name_of_its_language():
    assert [str(block) for block in BLOCKS if block.language not in {"python", "sh", *COMPILED, *NOT_RUN}] == []
    assert {block.language for block in BLOCKS} >= {"python", "sh", *COMPILED}
