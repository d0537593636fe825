// OpenCL C's types in C++. Clang gives both languages the same symbol names on the spir64 target.
#pragma once

using uchar = unsigned char;
using ushort = unsigned short;
using uint = unsigned int;
using ulong = unsigned long;
using half = __fp16;

// The host compiles the math headers too, to measure their accuracy.
#ifdef __SPIR__
#define ADDRESS_SPACE(number) __attribute__((address_space(number)))
#else
#define ADDRESS_SPACE(number)
#endif
// Though it is the default, naming it changes the numbering of repeated types in a symbol.
#define PRIVATE __attribute__((opencl_private))
#define GLOBAL ADDRESS_SPACE(1)
#define CONSTANT ADDRESS_SPACE(2)
#define LOCAL ADDRESS_SPACE(3)
#define GENERIC ADDRESS_SPACE(4)

template <typename T, int N>
struct VectorOf {
  using Type = T __attribute__((ext_vector_type(N)));
};
template <typename T>
struct VectorOf<T, 1> {
  using Type = T;
};
template <typename T, int N>
using Vector = typename VectorOf<T, N>::Type;

template <typename T>
struct Shape {
  using Element = T;
  static constexpr int lanes = 1;
};
template <typename T, int N>
struct Shape<T __attribute__((ext_vector_type(N)))> {
  using Element = T;
  static constexpr int lanes = N;
};

#define DECLARE_VECTORS(T)                                                                                             \
  using T##2 = Vector<T, 2>;                                                                                           \
  using T##3 = Vector<T, 3>;                                                                                           \
  using T##4 = Vector<T, 4>;                                                                                           \
  using T##8 = Vector<T, 8>;                                                                                           \
  using T##16 = Vector<T, 16>;
DECLARE_VECTORS(char)
DECLARE_VECTORS(uchar)
DECLARE_VECTORS(short)
DECLARE_VECTORS(ushort)
DECLARE_VECTORS(int)
DECLARE_VECTORS(uint)
DECLARE_VECTORS(long)
DECLARE_VECTORS(ulong)
DECLARE_VECTORS(half)
DECLARE_VECTORS(float)
DECLARE_VECTORS(double)

template <bool condition, typename IfTrue, typename IfFalse>
using Choose = __type_pack_element<condition, IfFalse, IfTrue>;

// In these, V is a scalar or a vector.
template <typename V>
using Element = typename Shape<V>::Element;
template <typename V>
inline constexpr int lanes = Shape<V>::lanes;
template <typename V>
inline constexpr int element_bits = 8 * sizeof(Element<V>);
template <typename V>
inline constexpr bool is_real = __is_floating_point(Element<V>);
template <typename V>
inline constexpr bool is_signed = __is_signed(Element<V>);
template <typename V>
inline constexpr bool is_half = __is_same(Element<V>, half);

/// As many lanes as V, of type T.
template <typename T, typename V>
using Like = Vector<T, lanes<V>>;
template <typename V>
using Signed = Like<__type_pack_element<__builtin_ctz(sizeof(Element<V>)), char, short, int, long>, V>;
template <typename V>
using Unsigned = Like<__type_pack_element<__builtin_ctz(sizeof(Element<V>)), uchar, ushort, uint, ulong>, V>;
/// The type that arithmetic on V is done in: float for half.
template <typename V>
using Working = Choose<is_half<V>, Like<float, V>, V>;

template <typename V>
inline constexpr Element<V> highest = static_cast<Element<V>>(~0UL >> (64 - element_bits<V> + is_signed<V>));
template <typename V>
inline constexpr Element<V> lowest = static_cast<Element<V>>(~highest<V>);

/// The same bits as another type.
template <typename To, typename From>
static To as(From value) {
  return __builtin_bit_cast(To, value);
}

/// C's conversion, lane by lane.
template <typename To, typename From>
static To cast(From value) {
  if constexpr (lanes<From> == 1)
    return static_cast<To>(value);
  else
    return __builtin_convertvector(value, To);
}

template <typename V>
static V lesser(V a, V b) {
  return static_cast<V>(__builtin_elementwise_min(a, b));
}

template <typename V>
static V greater(V a, V b) {
  return static_cast<V>(__builtin_elementwise_max(a, b));
}

template <typename V>
static V clamped(V value, V low, V high) {
  return lesser(greater(value, low), high);
}

enum class Rounding { ToEven, ToZero, Up, Down };
