"""Makes a wheel's own OpenBLAS from that in scipy-openblas32: scripts/bundle_openblas.py NM LIBRARY FOLDER.

That build chooses its kernels at run time, and most of its symbols have the prefix "scipy_". Some of LAPACK's helpers
have none, so that a program's own LAPACK, perhaps with 64-bit integers, would take the calls to them. They get one
here. FOLDER receives the licence, and names.h, which maps the usual names to those of the library.
"""

import re
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path

PREFIX = "scipy_"
FORTRAN_ROUTINE = re.compile(PREFIX + r"([a-z0-9]+_)")


def file_of(package: str, name: str) -> str:
    try:
        files = metadata.files(package) or []
    except metadata.PackageNotFoundError:
        sys.exit(
            f"Shoal bundles OpenBLAS with the Python package {package}: install it, or set SHOAL_BUNDLE_OPENBLAS=OFF"
        )
    return next(str(file.locate()) for file in files if file.name == name)


def main(nm: str, library: Path, folder: Path) -> None:
    original = file_of("scipy-openblas32", "libscipy_openblas.so")
    listing = subprocess.check_output([nm, "--dynamic", "--defined-only", "--portability", original], text=True)
    symbols = [line.split()[0] for line in listing.splitlines()]
    folder.mkdir(parents=True, exist_ok=True)
    library.parent.mkdir(parents=True, exist_ok=True)

    renames = folder / "renames.txt"
    renames.write_text("".join(f"{name} shoal_openblas_{name}\n" for name in symbols if not name.startswith(PREFIX)))
    patchelf = file_of("patchelf", "patchelf")
    subprocess.run([patchelf, "--rename-dynamic-symbols", renames, "--output", library, original], check=True)
    subprocess.run([patchelf, "--set-soname", library.name, library], check=True)

    routines = [match[1] for name in symbols if (match := FORTRAN_ROUTINE.fullmatch(name))]
    definitions = "".join(f"#define {name} {PREFIX}{name}\n" for name in routines)
    (folder / "names.h").write_text(f'#define SHOAL_OPENBLAS_PREFIX "{PREFIX}"\n{definitions}')
    shutil.copyfile(file_of("scipy-openblas32", "LICENSE.txt"), folder / "OpenBLAS.txt")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
