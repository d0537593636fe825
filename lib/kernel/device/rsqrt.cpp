// Compiled with -fapprox-func, which lets the vectoriser use the vector unit's estimate in place of a division and a
// square root.
#include "math/primitives.h"
#include "overloads.h"

#define RSQRT(T, N, name)                                                                                              \
  T##N name(T##N x) { return cast<T##N>(1 / math::sqrt(cast<Working<T##N>>(x))); }
REAL_TYPES(ALL_WIDTHS, RSQRT, rsqrt)
ALL_WIDTHS(RSQRT, float, native_rsqrt)
ALL_WIDTHS(RSQRT, float, half_rsqrt)
