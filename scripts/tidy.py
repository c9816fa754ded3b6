"""Runs clang-tidy on every C and C++ source of a build, CUDA included: scripts/tidy.py BUILD_DIRECTORY CLANG_TIDY.

A kernel file is compiled once for each scalar type and instruction set. Clang does not know the options of nvcc, nor
some of GCC's. So each file is checked once, with only the definitions, include paths and instruction set of its last
compile command, which is that for complex128 and the widest registers.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
KEPT = re.compile(r"-D.*|-I.*|-isystem=?.+|-mavx.*|-mfma|-fopenmp")


def clang_options(source: Path, command: str) -> list[str]:
    words = shlex.split(command.replace("-isystem ", "-isystem").replace("-isystem=", "-isystem"))
    options = [word for word in words if KEPT.fullmatch(word)]
    if source.suffix == ".c":
        return options
    if source.suffix == ".cu":
        toolkit = next(Path(word).resolve().parents[1] for word in words if word.endswith("nvcc"))
        options += ["-xcuda", "--cuda-device-only", "--cuda-gpu-arch=sm_90", f"--cuda-path={toolkit}"]
        options += [f"-isystem{toolkit}/include/cccl", f"-I{ROOT}/include", f"-I{ROOT}/src"]
    if "-fopenmp" in options:
        header = subprocess.check_output(["g++", "-print-file-name=include/omp.h"], text=True)
        options.append(f"-idirafter{Path(header).parent}")
    return [*options, "-std=c++20"]


def main(build: str, clang_tidy: str) -> int:
    entries = json.loads((Path(build) / "compile_commands.json").read_text())
    commands = {Path(entry["file"]).resolve(): entry["command"] for entry in entries}
    commands = {path: command for path, command in commands.items() if path.suffix in {".c", ".cpp", ".cu"}}
    sources = [path for path in commands if path.is_relative_to(ROOT) and "site-packages" not in path.parts]

    def is_clean(source: Path) -> bool:
        command = [clang_tidy, "--quiet", str(source), "--", *clang_options(source, commands[source])]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            print(result.stdout, result.stderr, flush=True)
        return result.returncode == 0

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        clean = sum(pool.map(is_clean, sources))
    print(f"clang-tidy: {clean} of {len(sources)} sources are clean")
    return 0 if clean == len(sources) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
