"""Builds the kernels: each entool_ext/NAME.pyx, with entool_ext/simd/NAME.c once for each instruction set."""

import os
import sys
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

SIMD = Path("entool_ext/simd")
CHECKED = os.environ.get("ENTOOL_BOUNDS_CHECKS") == "1"
UNIVERSAL = sysconfig.get_platform().endswith("universal2")  # macOS on both Intel and Apple processors
X86 = UNIVERSAL or sysconfig.get_platform().endswith(("x86_64", "amd64"))

if sys.maxsize < 2**32:
    sys.exit("entool needs a 64-bit Python, and this one has 32 bits. Install a 64-bit build of Python and try again.")

# Only the objects of one level get its flags, and they run only where the processor has it (simd/dispatch.h).
LEVEL_FLAGS = {
    "unix": {
        "portable": [],
        "avx2": ["-mavx2", "-mfma"],
        "avx512": ["-mavx512f", "-mavx512dq", "-mavx512bw", "-mavx512vl", "-mfma"],
    },
    "msvc": {"portable": [], "avx2": ["/arch:AVX2"], "avx512": ["/arch:AVX512"]},
}
OPTIMIZATION = "-O1" if CHECKED else "-O3"  # a sanitizer takes many minutes over the unrolled loops
COMMON_FLAGS = {"unix": [OPTIMIZATION, "-g0", "-fno-math-errno", "-fno-trapping-math"], "msvc": ["/O2"]}


class BuildEachLevel(build_ext):
    def finalize_options(self):
        super().finalize_options()
        self.parallel = self.parallel or True

    def build_extension(self, extension):
        family = "msvc" if self.compiler.compiler_type == "msvc" else "unix"
        extension.extra_compile_args = COMMON_FLAGS[family]
        source = SIMD / f"{extension.name.rpartition('.')[2]}.c"
        if source.exists():
            for level in LEVEL_FLAGS[family] if X86 else ["portable"]:
                flags = LEVEL_FLAGS[family][level]
                if sys.platform == "darwin":  # the ARM half of a universal build would refuse them
                    flags = [word for flag in flags for word in ("-Xarch_x86_64", flag)]
                extension.extra_objects += self.compiler.compile(
                    [source.as_posix()],
                    output_dir=os.path.join(self.build_temp, level),
                    macros=[*extension.define_macros, ("ET_LEVEL", level)],
                    extra_postargs=COMMON_FLAGS[family] + flags,
                )
        super().build_extension(extension)


extensions = [
    Extension(
        f"entool_ext.{source.stem}",
        [source.as_posix()],
        include_dirs=[SIMD.as_posix()],
        define_macros=[("ET_X86", str(int(X86)))],
        depends=sorted(path.as_posix() for path in SIMD.iterdir()),
    )
    for source in sorted(SIMD.parent.glob("*.pyx"))
]
directives = {
    "language_level": 3,
    "boundscheck": CHECKED,
    "initializedcheck": CHECKED,
    "wraparound": False,
    "cdivision": True,
}
setup(
    ext_modules=cythonize(
        extensions, build_dir="build/checked" if CHECKED else "build/c", compiler_directives=directives
    ),
    cmdclass={"build_ext": BuildEachLevel},
)
