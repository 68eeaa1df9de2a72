/* The widest level that both the processor and the operating system support: 0 portable, 1 AVX2, 2 AVX-512. */
#include "dispatch.h"

#if !ET_X86
static int et_detect(void) { return 0; }

#elif defined(_MSC_VER)
#include <intrin.h>
static int et_detect(void) {
    const unsigned fma_xsave_avx = 1u << 12 | 1u << 27 | 1u << 28;
    const unsigned avx512_f_dq_cd_bw_vl = 1u << 16 | 1u << 17 | 1u << 28 | 1u << 30 | 1u << 31;
    int basic[4], extended[4];
    __cpuid(basic, 0);
    if (basic[0] < 7) return 0;
    __cpuid(basic, 1);
    if (((unsigned)basic[2] & fma_xsave_avx) != fma_xsave_avx) return 0;
    __cpuidex(extended, 7, 0);
    const unsigned long long saved_registers = _xgetbv(0);
    if ((saved_registers & 0x06) != 0x06 || !(extended[1] & 1 << 5)) return 0;
    if ((saved_registers & 0xe6) != 0xe6) return 1;
    return ((unsigned)extended[1] & avx512_f_dq_cd_bw_vl) == avx512_f_dq_cd_bw_vl ? 2 : 1;
}

#else
static int et_detect(void) {
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return 0;
    if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512dq")) return 1;
    return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") ? 2 : 1;
}
#endif
