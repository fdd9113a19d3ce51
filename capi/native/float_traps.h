/* The floating-point state that Go's code runs under. fenv.h would need libm,
 * and is too slow for every crossing. */
#ifndef GOMPI_FLOAT_TRAPS_H
#define GOMPI_FLOAT_TRAPS_H

#include <stdint.h>

/* Traps and flags are both sets of these, and of others that need no name. */
#if defined(__x86_64__)

enum { GOMPI_INVALID = 1, GOMPI_OVERFLOW = 8, GOMPI_UNDERFLOW = 16, GOMPI_EXCEPTIONS = 0x3f };

static inline unsigned gompi_float_traps(void) { return ~__builtin_ia32_stmxcsr() >> 7 & GOMPI_EXCEPTIONS; }
static inline unsigned gompi_float_flags(void) { return __builtin_ia32_stmxcsr() & GOMPI_EXCEPTIONS; }

static inline void gompi_set_float_exceptions(unsigned traps, unsigned flags)
{
    unsigned modes = __builtin_ia32_stmxcsr() & ~(GOMPI_EXCEPTIONS << 7 | GOMPI_EXCEPTIONS);
    __builtin_ia32_ldmxcsr(modes | (~traps & GOMPI_EXCEPTIONS) << 7 | flags);
}

static inline void gompi_reset_float_state(void) { __builtin_ia32_ldmxcsr(GOMPI_EXCEPTIONS << 7); }

#elif defined(__aarch64__)

enum { GOMPI_INVALID = 1, GOMPI_OVERFLOW = 4, GOMPI_UNDERFLOW = 8, GOMPI_EXCEPTIONS = 0x9f };

static inline unsigned gompi_float_traps(void) { return __builtin_aarch64_get_fpcr() >> 8 & GOMPI_EXCEPTIONS; }
static inline unsigned gompi_float_flags(void) { return __builtin_aarch64_get_fpsr() & GOMPI_EXCEPTIONS; }

static inline void gompi_set_float_exceptions(unsigned traps, unsigned flags)
{
    __builtin_aarch64_set_fpcr((__builtin_aarch64_get_fpcr() & ~(GOMPI_EXCEPTIONS << 8)) | traps << 8);
    __builtin_aarch64_set_fpsr((__builtin_aarch64_get_fpsr() & ~GOMPI_EXCEPTIONS) | flags);
}

static inline void gompi_reset_float_state(void) { __builtin_aarch64_set_fpcr(0); }

#else
#error "gompi runs on x86-64 and arm64"
#endif

#endif
