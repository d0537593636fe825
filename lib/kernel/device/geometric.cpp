// The geometric built-ins.
#include "math/power.h"
#include "overloads.h"

template <typename V>
static Element<V> lane(V x, int index) {
  if constexpr (lanes<V> == 1)
    return x;
  else
    return x[index];
}

template <typename V, int count = lanes<V>>
static Element<V> dot_product(V x, V y) {
  if constexpr (count == 1)
    return lane(x, 0) * lane(y, 0);
  else
    return math::fma(x[count - 1], y[count - 1], dot_product<V, count - 1>(x, y));
}

template <typename V, int count = lanes<V>>
static Element<V> largest_magnitude(V x) {
  if constexpr (count == 1)
    return math::fabs(lane(x, 0));
  else
    return greater(math::fabs(x[count - 1]), largest_magnitude<V, count - 1>(x));
}

/// Whether a sum of squares neither overflowed nor lost bits to underflow.
template <typename T>
static bool is_reliable(T sum) {
  return (sum > math::least_normal<T> * 4) & (sum < math::infinity<T>);
}

template <typename V, typename T = Element<V>>
static T length_of(V x) {
  if constexpr (lanes<V> == 1)
    return math::fabs(x);
  T sum = dot_product(x, x), unit = 1;
  if (RARELY(!is_reliable(sum))) {
    const T factor = math::normalizing_factor(largest_magnitude(x));
    sum = dot_product(x * factor, x * factor);
    unit = math::invert_power_of_two(factor);
  }
  return math::sqrt(sum) * unit;
}

template <typename V, typename T = Element<V>>
static V direction_of(V x) {
  T sum = dot_product(x, x);
  if (RARELY(!is_reliable(sum))) {
    const T largest = largest_magnitude(x);
    const V of_infinities = math::fabs(x) == math::infinity<T> ? math::copysign(V(1), x) : x * 0;
    x = largest == math::infinity<T> ? of_infinities : x * math::normalizing_factor(largest);
    sum = dot_product(x, x);
    sum = sum == 0 ? 1 : sum;
  }
  return x * math::rsqrt(sum);
}

template <typename V>
static V cross_product(V x, V y) {
  V product = 0;
  product.xyz = x.yzx * y.zxy - x.zxy * y.yzx;
  return product;
}

#define UP_TO_FOUR(M, T, ...) M(T, ) M(T, 2) M(T, 3) M(T, 4)
#define WIDE(x) cast<Working<decltype(x)>>(x)

#define GEOMETRIC(T, N)                                                                                                \
  T dot(T##N x, T##N y) { return dot_product(WIDE(x), WIDE(y)); }                                                      \
  T length(T##N x) { return length_of(WIDE(x)); }                                                                      \
  T distance(T##N x, T##N y) { return length_of(WIDE(x) - WIDE(y)); }                                                  \
  T##N normalize(T##N x) { return cast<T##N>(direction_of(WIDE(x))); }
REAL_TYPES(UP_TO_FOUR, GEOMETRIC)

#define CROSS(T, N)                                                                                                    \
  T##3 cross(T##3 x, T##3 y) { return cast<T##3>(cross_product(WIDE(x), WIDE(y))); }                                   \
  T##4 cross(T##4 x, T##4 y) { return cast<T##4>(cross_product(WIDE(x), WIDE(y))); }
REAL_TYPES(SCALAR, CROSS)

#define FAST(T, N)                                                                                                     \
  T fast_length(T##N x) { return math::sqrt(dot(x, x)); }                                                              \
  T fast_distance(T##N x, T##N y) { return fast_length(x - y); }                                                       \
  T##N fast_normalize(T##N x) { return x * math::rsqrt(dot(x, x) == 0 ? 1 : dot(x, x)); }
UP_TO_FOUR(FAST, float)
