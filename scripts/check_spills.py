"""Fails if a kernel uses local memory without a listed reason: scripts/check_spills.py LIBSHOAL_CUDA.

A kernel's stack holds both its spilled registers and any array that the compiler could not keep in registers.
"""

import re
import subprocess
import sys
from fnmatch import fnmatchcase
from importlib.metadata import files
from pathlib import Path

import tomllib

ALLOWED = Path(__file__).resolve().parents[1] / "src/cuda/allowed_spills.toml"


def stack_bytes(library: str) -> dict[str, int]:
    """By kernel, named as in the source."""
    cuobjdump = next(file.locate() for file in files("nvidia-cuda-cuobjdump") or [] if file.name == "cuobjdump")
    usage = subprocess.check_output([str(cuobjdump), "--dump-resource-usage", library], text=True)
    readable = subprocess.check_output(["c++filt", "--no-params"], input=usage, text=True)
    readable = re.sub(r"(?:\w+|\(anonymous namespace\))::", "", readable)
    stacks: dict[str, int] = {}
    for name, size in re.findall(r"Function (.+):\s+REG:\d+ STACK:(\d+)", readable):
        stacks[name] = max(stacks.get(name, 0), int(size))
    return stacks


def main(library: str) -> int:
    stacks = stack_bytes(library)
    allowed = {name: entry["bytes"] for name, entry in tomllib.loads(ALLOWED.read_text()).items() if entry["reason"]}
    limits = {
        name: max((size for pattern, size in allowed.items() if fnmatchcase(name, pattern)), default=0)
        for name in stacks
    }
    faults = [
        f"{name} has {size} bytes of stack; {ALLOWED.name} allows {limits[name]}"
        for name, size in stacks.items()
        if size > limits[name]
    ]
    faults += [
        f"{ALLOWED.name} lists {pattern}, which is no kernel"
        for pattern in allowed
        if not any(fnmatchcase(name, pattern) for name in stacks)
    ]
    print(*faults, f"{len(stacks)} kernels, of which {sum(map(bool, stacks.values()))} use local memory", sep="\n")
    return 1 if faults or not stacks else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
