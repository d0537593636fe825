// The math and common built-ins that are a few instructions on whole vectors.
#include "math/primitives.h"
#include "overloads.h"

template <typename V>
static Working<V> widen(V x) {
  return cast<Working<V>>(x);
}

/// A scalar in every lane.
template <typename V, typename T>
static V splat(T x) {
  return x;
}

template <typename V>
static V multiply_add(V a, V b, V c) {
  return __builtin_elementwise_fma(a, b, c);
}

template <typename V>
static V smooth_step(V low, V high, V x) {
  const V t = clamped((x - low) / (high - low), V(0), V(1));
  return t * t * multiply_add(t, V(-2), V(3));
}

template <typename V>
static V sign_of(V x) {
  return x > 0 ? V(1) : (x < 0 ? V(-1) : (x == x ? x : V(0)));
}

template <typename V>
static V quiet_nan(Unsigned<V> code) {
  using T = Element<V>;
  constexpr Unsigned<T> payload = math::fraction_mask<T> >> 1, quiet = highest<Signed<T>> & ~payload;
  return as<V>(static_cast<Unsigned<V>>((code & payload) | quiet));
}

#define ROUNDS(V, name)                                                                                                \
  V name(V x) { return cast<V>(math::name(widen(x))); }

#define BASIC(V)                                                                                                       \
  ROUNDS(V, ceil)                                                                                                      \
  ROUNDS(V, floor)                                                                                                     \
  ROUNDS(V, rint)                                                                                                      \
  ROUNDS(V, round)                                                                                                     \
  ROUNDS(V, sqrt)                                                                                                      \
  ROUNDS(V, trunc)                                                                                                     \
  V fabs(V x) { return math::fabs(x); }                                                                                \
  V copysign(V x, V y) { return math::copysign(x, y); }                                                                \
  V nan(Unsigned<V> code) { return quiet_nan<V>(code); }                                                               \
  V fmin(V x, V y) { return cast<V>(lesser(widen(x), widen(y))); }                                                     \
  V fmax(V x, V y) { return cast<V>(greater(widen(x), widen(y))); }                                                    \
  V min(V x, V y) { return fmin(x, y); }                                                                               \
  V max(V x, V y) { return fmax(x, y); }                                                                               \
  V clamp(V x, V low, V high) { return fmin(fmax(x, low), high); }                                                     \
  V mad(V x, V y, V z) { return cast<V>(multiply_add(widen(x), widen(y), widen(z))); }                                 \
  V mix(V x, V y, V a) { return cast<V>(multiply_add(widen(y) - widen(x), widen(a), widen(x))); }                      \
  V degrees(V x) { return cast<V>(widen(x) * Element<Working<V>>(57.2957795130823208768)); }                           \
  V radians(V x) { return cast<V>(widen(x) * Element<Working<V>>(0.0174532925199432957692)); }                         \
  V step(V edge, V x) { return x < edge ? V(0) : V(1); }                                                               \
  V smoothstep(V low, V high, V x) { return cast<V>(smooth_step(widen(low), widen(high), widen(x))); }                 \
  V sign(V x) { return sign_of(x); }
#define DEFINE_BASIC(T, N) BASIC(T##N)
REAL_TYPES(ALL_WIDTHS, DEFINE_BASIC)

#define FMA(T, N)                                                                                                      \
  T##N fma(T##N x, T##N y, T##N z) { return multiply_add(x, y, z); }
ALL_WIDTHS(FMA, float)
ALL_WIDTHS(FMA, double)

#define WITH_SCALARS(V, T)                                                                                             \
  V fmin(V x, T y) { return fmin(x, splat<V>(y)); }                                                                    \
  V fmax(V x, T y) { return fmax(x, splat<V>(y)); }                                                                    \
  V min(V x, T y) { return fmin(x, y); }                                                                               \
  V max(V x, T y) { return fmax(x, y); }                                                                               \
  V clamp(V x, T low, T high) { return fmin(fmax(x, low), high); }                                                     \
  V mix(V x, V y, T a) { return mix(x, y, splat<V>(a)); }                                                              \
  V step(T edge, V x) { return step(splat<V>(edge), x); }                                                              \
  V smoothstep(T low, T high, V x) { return smoothstep(splat<V>(low), splat<V>(high), x); }
#define DEFINE_WITH_SCALARS(T, N) WITH_SCALARS(T##N, T)
REAL_TYPES(VECTORS, DEFINE_WITH_SCALARS)
