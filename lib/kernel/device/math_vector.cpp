// The vector math built-ins, which call the scalar ones for each lane.
#include "math/math.h"
#include "overloads.h"

#define CALL_WITH_SCALAR(i, name) name(x[i], y)
#define CALL_WITH_OUTPUT(i, name) name(x[i], &second[i])
#define CALL_2_WITH_OUTPUT(i, name) name(x[i], y[i], &second[i])
#define LANE_OF(i, array) array[i]

#define UNARY(T, N, name)                                                                                              \
  T name(T);                                                                                                           \
  BY_LANE_1(T, N, name)
#define BINARY(T, N, name)                                                                                             \
  T name(T, T);                                                                                                        \
  BY_LANE_2(T, N, name)
#define WITH_INTEGER(T, N, name)                                                                                       \
  T name(T, int);                                                                                                      \
  T##N name(T##N x, int##N y) { return {LANES_##N(CALL_2, name)}; }

#define DEFINE_UNARY(name) REAL_TYPES(VECTORS, UNARY, name)
#define DEFINE_BINARY(name) REAL_TYPES(VECTORS, BINARY, name)
#define DEFINE_WITH_INTEGER(name) REAL_TYPES(VECTORS, WITH_INTEGER, name)
#define DEFINE_UNARY_APPROXIMATE(name) VECTORS(UNARY, float, native_##name) VECTORS(UNARY, float, half_##name)
#define DEFINE_BINARY_APPROXIMATE(name) VECTORS(BINARY, float, native_##name) VECTORS(BINARY, float, half_##name)
UNARY_MATH(DEFINE_UNARY)
DEFINE_UNARY(tgamma)
DEFINE_UNARY(lgamma)
BINARY_MATH(DEFINE_BINARY)
DEFINE_BINARY(nextafter)
MATH_WITH_INTEGER(DEFINE_WITH_INTEGER)
UNARY_APPROXIMATE_MATH(DEFINE_UNARY_APPROXIMATE)
BINARY_APPROXIMATE_MATH(DEFINE_BINARY_APPROXIMATE)

half fma(half, half, half);
VECTORS(BY_LANE_3, half, fma)

#define WITH_OUTPUT(SPACE, T, N, name, Output)                                                                         \
  T name(T, Output *);                                                                                                 \
  T##N name(T##N x, SPACE Output##N *output) {                                                                         \
    Output second[N];                                                                                                  \
    const T##N first{LANES_##N(CALL_WITH_OUTPUT, name)};                                                               \
    *output = Output##N{LANES_##N(LANE_OF, second)};                                                                   \
    return first;                                                                                                      \
  }
#define REMQUO(SPACE, T, N)                                                                                            \
  T remquo(T, T, int *);                                                                                               \
  T##N remquo(T##N x, T##N y, SPACE int##N *output) {                                                                  \
    int second[N];                                                                                                     \
    const T##N first{LANES_##N(CALL_2_WITH_OUTPUT, remquo)};                                                           \
    *output = int##N{LANES_##N(LANE_OF, second)};                                                                      \
    return first;                                                                                                      \
  }
#define OTHERS(T, N)                                                                                                   \
  int ilogb(T);                                                                                                        \
  int##N ilogb(T##N x) { return {LANES_##N(CALL_1, ilogb)}; }                                                          \
  T##N ldexp(T##N x, int y) { return {LANES_##N(CALL_WITH_SCALAR, ldexp)}; }                                           \
  WRITABLE_SPACES(WITH_OUTPUT, T, N, fract, T)                                                                         \
  WRITABLE_SPACES(WITH_OUTPUT, T, N, modf, T)                                                                          \
  WRITABLE_SPACES(WITH_OUTPUT, T, N, sincos, T)                                                                        \
  WRITABLE_SPACES(WITH_OUTPUT, T, N, frexp, int)                                                                       \
  WRITABLE_SPACES(WITH_OUTPUT, T, N, lgamma_r, int)                                                                    \
  WRITABLE_SPACES(REMQUO, T, N)
REAL_TYPES(VECTORS, OTHERS)
