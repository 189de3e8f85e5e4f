#pragma once

// Lets GCC call glibc's SIMD versions of these functions in loops. <math.h> allows that only under -ffast-math, which
// would also drop the handling of NaN.

#include <cmath>

#if defined(__x86_64__) && !defined(__clang__) && __GLIBC_PREREQ(2, 35)
#define SIM_SIMD_1(name)                                     \
  [[gnu::simd("notinbranch")]] double name(double) noexcept; \
  [[gnu::simd("notinbranch")]] float name##f(float) noexcept;
#define SIM_SIMD_2(name)                                             \
  [[gnu::simd("notinbranch")]] double name(double, double) noexcept; \
  [[gnu::simd("notinbranch")]] float name##f(float, float) noexcept;

// clang-format off
extern "C" {
SIM_SIMD_1(exp) SIM_SIMD_1(log) SIM_SIMD_1(log2) SIM_SIMD_1(log10) SIM_SIMD_1(cbrt) SIM_SIMD_1(erf) SIM_SIMD_1(erfc)
SIM_SIMD_1(sin) SIM_SIMD_1(cos) SIM_SIMD_1(tan) SIM_SIMD_1(asin) SIM_SIMD_1(acos) SIM_SIMD_1(atan)
SIM_SIMD_1(sinh) SIM_SIMD_1(cosh) SIM_SIMD_1(tanh) SIM_SIMD_1(asinh) SIM_SIMD_1(acosh) SIM_SIMD_1(atanh)
SIM_SIMD_2(pow) SIM_SIMD_2(hypot) SIM_SIMD_2(atan2)
}
// clang-format on

#undef SIM_SIMD_1
#undef SIM_SIMD_2
#endif
