"""Build csrc/ as a static library and link each Cython module in pgrfast/_kernels/ to it.

PGRFAST_WERROR=1 turns compiler warnings in csrc/ into errors.
"""

import compileall
import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_clib import build_clib
from setuptools.command.build_ext import build_ext

# One copy of Cython's memoryview code serves all modules, which halves build time and size.
SHARED_MODULE = "pgrfast._kernels._shared"
C_SOURCES = sorted(path.as_posix() for path in Path("csrc").glob("*.c"))
C_HEADERS = sorted(path.as_posix() for path in Path("csrc").rglob("*.h"))

if sys.platform == "win32":
    C_FLAGS, GLUE_FLAGS, STRICT_FLAGS = ["/std:c11", "/O2", "/fp:precise"], [], ["/W3", "/WX"]
else:
    # Without FMA contraction, floating-point ties fall the same way on every CPU.
    C_FLAGS = ["-std=c11", "-O3", "-g0", "-ffp-contract=off", "-fno-wrapv", "-fvisibility=hidden"]
    GLUE_FLAGS = ["-O2", "-g0", "-ffp-contract=off"]
    STRICT_FLAGS = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wvla", "-Werror"]
if os.environ.get("PGRFAST_WERROR"):
    C_FLAGS += STRICT_FLAGS


class BuildFreshLibrary(build_clib):
    """An archive is updated, not replaced, so it would keep the code of a renamed source."""

    def run(self) -> None:
        Path(self.build_clib, "libpgr.a").unlink(missing_ok=True)
        super().run()


class BuildWithLibrary(build_ext):
    """In-place builds skip the library unless told."""

    def run(self) -> None:
        self.run_command("build_clib")
        self.parallel = self.parallel or os.cpu_count()
        super().run()
        if self.inplace or self.editable_mode:
            # pip compiles no bytecode for an editable install. Where Python may not write it
            # either, as in many containers, every command would start a tenth of a second later.
            compileall.compile_dir("pgrfast", quiet=1)


library = {
    "sources": C_SOURCES,
    "include_dirs": ["csrc"],
    "cflags": C_FLAGS,
    "obj_deps": {"": C_HEADERS},
}
extensions = [
    Extension(
        f"pgrfast._kernels.{path.stem}",
        [path.as_posix()],
        include_dirs=["csrc"],
        depends=C_SOURCES + C_HEADERS,
        extra_compile_args=GLUE_FLAGS,
    )
    for path in sorted(Path("pgrfast/_kernels").glob("*.pyx"))
]
extensions.append(Extension(SHARED_MODULE, ["_shared.c"], extra_compile_args=GLUE_FLAGS))

setup(
    libraries=[("pgr", library)],
    ext_modules=cythonize(
        extensions,
        build_dir="build/cython",
        shared_utility_qualified_name=SHARED_MODULE,
        compiler_directives={"language_level": 3, "boundscheck": False, "wraparound": False},
    ),
    cmdclass={"build_clib": BuildFreshLibrary, "build_ext": BuildWithLibrary},
)
