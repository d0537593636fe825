// cl_khr_integer_dot_product.
#include "types.h"

/// Four products of bytes always fit in 32 bits, so only the accumulator can overflow.
template <typename Result>
static Result dot_of_four(auto x, auto y) {
  return x[0] * y[0] + x[1] * y[1] + x[2] * y[2] + x[3] * y[3];
}

/// By shifts, which in vector lanes cost less than splitting a word into elements.
template <typename Byte>
static int4 unpack(uint word) {
  return {static_cast<Byte>(word), static_cast<Byte>(word >> 8), static_cast<Byte>(word >> 16),
          static_cast<Byte>(word >> 24)};
}

#define DOT_PRODUCTS(Result, X, Y, signs)                                                                              \
  Result dot(X##4 x, Y##4 y) { return dot_of_four<Result>(x, y); }                                                     \
  Result dot_acc_sat(X##4 x, Y##4 y, Result sum) { return __builtin_elementwise_add_sat(dot(x, y), sum); }             \
  Result dot_4x8packed_##signs##_##Result(uint x, uint y) { return dot_of_four<Result>(unpack<X>(x), unpack<Y>(y)); }  \
  Result dot_acc_sat_4x8packed_##signs##_##Result(uint x, uint y, Result sum) {                                        \
    return __builtin_elementwise_add_sat(dot_4x8packed_##signs##_##Result(x, y), sum);                                 \
  }
DOT_PRODUCTS(uint, uchar, uchar, uu)
DOT_PRODUCTS(int, char, char, ss)
DOT_PRODUCTS(int, uchar, char, us)
DOT_PRODUCTS(int, char, uchar, su)
