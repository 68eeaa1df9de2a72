"""The share of each kernel's floating-point instructions that are NEON vectors, counted in ARM assembly.

It counts instructions in the listing, not in a run, and says nothing of time. Give it a compiler for 64-bit ARM:

    python demos/benchmarks/neon_share.py aarch64-linux-gnu-gcc
"""

import re
import subprocess
import sys
from pathlib import Path

SIMD = Path(__file__).parents[2] / "entool_ext/simd"
FLAGS = ["-O3", "-fno-math-errno", "-fno-trapping-math", "-DET_X86=0", "-DET_LEVEL=portable"]  # as in setup.py
ARITHMETIC = re.compile(r"^\s+f(?:add|sub|n?mul|div|n?madd|n?msub|ml[as]|sqrt|ab[sd]|min|max|rint|cm)\w*\s+(\w)", re.M)

for source in sorted(SIMD.glob("*.c")):
    assembly = subprocess.check_output([*sys.argv[1:], *FLAGS, "-S", source, "-o", "-"], text=True)
    for name, body in re.findall(r"^([a-z][\w.]+):(.*?)\.cfi_endproc", assembly, re.M | re.S):
        registers = ARITHMETIC.findall(body)
        if len(registers) >= 20:
            share = registers.count("v") / len(registers)
            print(f"{source.stem:16}{name.removesuffix('_portable'):36}{share:5.0%} of {len(registers)}")
