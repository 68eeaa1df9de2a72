/* Choosing an instruction set at run time.
 *
 * setup.py compiles simd/NAME.c once for each level. A function is declared with ET_DECLARE in NAME.h, defined as
 * ET_NAME(f) in NAME.c, and called as ET_PICK(f) from NAME.pyx, which includes dispatch.pxi.
 *
 * The level "portable" is what every processor of an architecture runs. On 64-bit ARM that includes NEON, so there it is
 * the only level, and nothing is left to choose.
 */
#ifndef ET_DISPATCH_H
#define ET_DISPATCH_H

#include <stddef.h>
#include <stdint.h>

/* ET_X86 comes from setup.py, but one universal build for macOS compiles each file for both architectures. */
#if defined(__aarch64__) || defined(_M_ARM64)
#define ET_ARM64 1
#undef ET_X86
#define ET_X86 0
#else
#define ET_ARM64 0
#endif

#define ET_DECLARE(result, f, parameters) \
    result f##_portable parameters;       \
    result f##_avx2 parameters;           \
    result f##_avx512 parameters

#ifdef ET_LEVEL
#define ET_JOIN(f, level) f##_##level
#define ET_EXPAND(f, level) ET_JOIN(f, level)
#define ET_NAME(f) ET_EXPAND(f, ET_LEVEL)
#else
static const int *et_level;
#if ET_X86
#define ET_PICK(f) (*et_level == 2 ? f##_avx512 : *et_level == 1 ? f##_avx2 : f##_portable)
#else
#define ET_PICK(f) f##_portable
#endif
#endif

#endif
