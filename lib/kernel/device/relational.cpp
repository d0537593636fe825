// The relational built-ins.
#include "math/primitives.h"
#include "overloads.h"

/// True is 1 in an int for scalars, and all bits set in a lane as wide as the operand's for vectors.
template <typename V>
using Truth = Choose<lanes<V> == 1, int, Signed<V>>;

template <typename V>
static V magnitude_of_exponent(Unsigned<Element<V>> exponent) {
  return as<Element<V>>(static_cast<decltype(exponent)>(exponent << math::fraction_bits<Element<V>>));
}

template <typename V>
static V infinite() {
  return magnitude_of_exponent<V>(2 * math::exponent_bias<Element<V>> + 1);
}

template <typename V>
static V select_lanes(V if_clear, V if_set, Signed<V> condition) {
  if constexpr (lanes<V> == 1)
    return condition ? if_set : if_clear;
  else
    return condition < 0 ? if_set : if_clear;
}

template <typename V, typename U = Unsigned<V>>
static V select_bits(V if_clear, V if_set, V mask) {
  return as<V>(static_cast<U>(as<U>(if_clear) ^ ((as<U>(if_clear) ^ as<U>(if_set)) & as<U>(mask))));
}

#define COMPARISONS(V)                                                                                                 \
  Truth<V> isequal(V x, V y) { return x == y; }                                                                        \
  Truth<V> isnotequal(V x, V y) { return x != y; }                                                                     \
  Truth<V> isgreater(V x, V y) { return x > y; }                                                                       \
  Truth<V> isgreaterequal(V x, V y) { return x >= y; }                                                                 \
  Truth<V> isless(V x, V y) { return x < y; }                                                                          \
  Truth<V> islessequal(V x, V y) { return x <= y; }                                                                    \
  Truth<V> islessgreater(V x, V y) { return (x < y) | (x > y); }                                                       \
  Truth<V> isordered(V x, V y) { return (x == x) & (y == y); }                                                         \
  Truth<V> isunordered(V x, V y) { return (x != x) | (y != y); }                                                       \
  Truth<V> isnan(V x) { return x != x; }                                                                               \
  Truth<V> isinf(V x) { return math::fabs(x) == infinite<V>(); }                                                       \
  Truth<V> isfinite(V x) { return math::fabs(x) < infinite<V>(); }                                                     \
  Truth<V> isnormal(V x) { return isfinite(x) & (math::fabs(x) >= magnitude_of_exponent<V>(1)); }                      \
  Truth<V> signbit(V x) { return as<Signed<V>>(x) < 0; }
#define DEFINE_COMPARISONS(T, N) COMPARISONS(T##N)
REAL_TYPES(ALL_WIDTHS, DEFINE_COMPARISONS)

#define SELECTIONS(V)                                                                                                  \
  V select(V x, V y, Signed<V> condition) { return select_lanes(x, y, condition); }                                    \
  V select(V x, V y, Unsigned<V> condition) { return select_lanes(x, y, as<Signed<V>>(condition)); }                   \
  V bitselect(V x, V y, V mask) { return select_bits(x, y, mask); }
#define DEFINE_SELECTIONS(T, N) SELECTIONS(T##N)
ALL_TYPES(ALL_WIDTHS, DEFINE_SELECTIONS)

#define LANE_OF(i, vector) vector[i]

static int any_negative(auto... values) { return (values | ...) < 0; }
static int all_negative(auto... values) { return (values & ...) < 0; }

#define SCALAR_TESTS(T, N)                                                                                             \
  int any(T x) { return x < 0; }                                                                                       \
  int all(T x) { return x < 0; }
#define VECTOR_TESTS(T, N)                                                                                             \
  int any(T##N x) { return any_negative(LANES_##N(LANE_OF, x)); }                                                      \
  int all(T##N x) { return all_negative(LANES_##N(LANE_OF, x)); }
SIGNED_TYPES(SCALAR, SCALAR_TESTS)
SIGNED_TYPES(VECTORS, VECTOR_TESTS)
