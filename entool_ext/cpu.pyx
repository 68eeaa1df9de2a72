"""Which vector instructions the kernels use."""

cdef extern from "detect.h":
    const bint ET_ARM64
    int et_detect()

_NAMES = ("neon",) if ET_ARM64 else ("portable", "avx2", "avx512")
cdef int _level = et_detect()


cdef const int* level_address() noexcept:
    return &_level


def levels():
    """The levels that this machine can run, narrowest first."""
    return _NAMES[: et_detect() + 1]


def level():
    """The level in use."""
    return _NAMES[_level]


def set_level(name):
    """Use another level from now on. For tests and benchmarks; call it only while no kernel runs."""
    global _level
    if name not in levels():
        raise ValueError(f"This machine runs {levels()}, not {name!r}.")
    _level = _NAMES.index(name)
