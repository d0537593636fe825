// The scalar math functions, and lists of them by signature.
#pragma once

#include "error_function.h"
#include "exact.h"
#include "inverse_trigonometric.h"
#include "power.h"
#include "trigonometric.h"

// clang-format off
#define UNARY_MATH(F)                                                                                                  \
  F(acos) F(acosh) F(acospi) F(asin) F(asinh) F(asinpi) F(atan) F(atanh) F(atanpi) F(cbrt) F(cos) F(cosh) F(cospi)     \
  F(erf) F(erfc) F(exp) F(exp2) F(exp10) F(expm1) F(log) F(log2) F(log10) F(log1p) F(logb) F(rsqrt) F(sin) F(sinh)     \
  F(sinpi) F(tan) F(tanh) F(tanpi)
#define BINARY_MATH(F) F(atan2) F(atan2pi) F(fdim) F(fmod) F(hypot) F(maxmag) F(minmag) F(pow) F(powr) F(remainder)
#define MATH_WITH_INTEGER(F) F(ldexp) F(pown) F(rootn)

/// These also have single-precision forms named native_ and half_.
#define UNARY_APPROXIMATE_MATH(F)                                                                                      \
  F(cos) F(exp) F(exp2) F(exp10) F(log) F(log2) F(log10) F(recip) F(rsqrt) F(sin) F(sqrt) F(tan)
#define BINARY_APPROXIMATE_MATH(F) F(divide) F(powr)
// clang-format on
