// The gamma functions of SLEEF, from PoCL's source. Compiled once for each precision.

#pragma clang attribute push(__attribute__((internal_linkage)), apply_to = function)
#ifdef DOUBLE_PRECISION
#include "sleefdp.c"
#else
#include "sleefsp.c"
#endif
#pragma clang attribute pop

#ifdef DOUBLE_PRECISION
__attribute__((noinline)) double __rvx_tgamma(double x) { return xtgamma_u1(x); }
__attribute__((noinline)) double __rvx_lgamma(double x) { return xlgamma_u1(x); }
#else
__attribute__((noinline)) float __rvx_tgammaf(float x) { return xtgammaf_u1(x); }
__attribute__((noinline)) float __rvx_lgammaf(float x) { return xlgammaf_u1(x); }
#endif
