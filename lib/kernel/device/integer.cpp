// The integer built-ins, and those of cl_khr_extended_bit_ops.
#include "overloads.h"

/// Twice as wide. No type is wider than long, since the vector unit has none.
template <typename V>
using Doubled = Like<__type_pack_element<2 * __builtin_ctz(sizeof(Element<V>)) + is_signed<V>, ushort, short, uint, int,
                                         ulong, long, ulong, long>,
                     V>;

template <typename V>
static Unsigned<V> distance_between(V x, V y) {
  return as<Unsigned<V>>(greater(x, y)) - as<Unsigned<V>>(lesser(x, y));
}

template <typename V>
static V saturate(auto wide) {
  using Wide = decltype(wide);
  return cast<V>(clamped(wide, Wide(lowest<V>), Wide(highest<V>)));
}

/// C promotes narrow scalars to int, so their saturation has to be spelled out.
template <typename V>
inline constexpr bool is_promoted = sizeof(V) < sizeof(int) && lanes<V> == 1;

template <typename V>
static V saturating_sum(V x, V y) {
  if constexpr (is_promoted<V>)
    return saturate<V>(x + y);
  else
    return __builtin_elementwise_add_sat(x, y);
}

template <typename V>
static V saturating_difference(V x, V y) {
  if constexpr (is_promoted<V>)
    return saturate<V>(x - y);
  else
    return __builtin_elementwise_sub_sat(x, y);
}

template <typename V>
static V high_product(V x, V y) {
  if constexpr (element_bits<V> < 64) {
    return cast<V>(cast<Doubled<V>>(x) * cast<Doubled<V>>(y) >> element_bits<V>);
  } else {
    using U = Unsigned<V>;
    constexpr Element<V> low = 0xFFFFFFFF;
    const V first = (x >> 32) * (y & low) + as<V>(as<U>(x & low) * as<U>(y & low) >> 32);
    const V second = (x & low) * (y >> 32) + (first & low);
    return (x >> 32) * (y >> 32) + (first >> 32) + (second >> 32);
  }
}

template <typename V>
static V saturating_multiply_add(V x, V y, V z) {
  if constexpr (element_bits<V> < 64) {
    return saturate<V>(cast<Doubled<V>>(x) * cast<Doubled<V>>(y) + cast<Doubled<V>>(z));
  } else {
    using U = Unsigned<V>;
    const U low = as<U>(x) * as<U>(y) + as<U>(z);
    const V high = high_product(x, y) + (low < as<U>(z) ? V(1) : V(0));
    if constexpr (is_signed<V>)
      return high + (z >> 63) == as<V>(low) >> 63 ? as<V>(low) : ((high + (z >> 63)) >> 63) ^ highest<V>;
    else
      return high == 0 ? low : V(highest<V>);
  }
}

template <typename V>
static V rotate_left(V x, V count) {
  using U = Unsigned<V>;
  constexpr Element<U> mask = element_bits<V> - 1;
  const U value = as<U>(x), places = as<U>(count);
  return as<V>(static_cast<U>(value << (places & mask) | value >> (-places & mask)));
}

template <typename V>
static Unsigned<V> field_mask(uint count) {
  return static_cast<Element<Unsigned<V>>>(count >= 64 ? ~0UL : (1UL << count) - 1);
}

/// An offset of all the bits comes only with an empty field.
template <typename V>
static Element<V> field_offset(uint offset) {
  return offset % element_bits<V>;
}

template <typename V>
static V insert_field(V base, V field, uint offset, uint count) {
  using U = Unsigned<V>;
  const U mask = field_mask<V>(count) << field_offset<U>(offset);
  return as<V>(static_cast<U>((as<U>(base) & ~mask) | (as<U>(field) << field_offset<U>(offset) & mask)));
}

template <typename V, typename U = Unsigned<V>>
static U extract_field(V base, uint offset, uint count) {
  return as<U>(base) >> field_offset<U>(offset) & field_mask<V>(count);
}

template <typename V, typename U = Unsigned<V>>
static Signed<V> extract_signed_field(V base, uint offset, uint count) {
  const U mask = field_mask<V>(count), sign = mask ^ mask >> 1;
  return as<Signed<V>>(static_cast<U>((extract_field(base, offset, count) ^ sign) - sign));
}

#define INTEGER(V)                                                                                                     \
  Unsigned<V> abs(V x) { return as<Unsigned<V>>(greater(x, is_signed<V> ? V(-x) : x)); }                               \
  Unsigned<V> abs_diff(V x, V y) { return distance_between(x, y); }                                                    \
  V add_sat(V x, V y) { return saturating_sum(x, y); }                                                                 \
  V sub_sat(V x, V y) { return saturating_difference(x, y); }                                                          \
  V hadd(V x, V y) { return (x & y) + ((x ^ y) >> 1); }                                                                \
  V rhadd(V x, V y) { return (x | y) - ((x ^ y) >> 1); }                                                               \
  V min(V x, V y) { return lesser(x, y); }                                                                             \
  V max(V x, V y) { return greater(x, y); }                                                                            \
  V clamp(V x, V low, V high) { return clamped(x, low, high); }                                                        \
  V mul_hi(V x, V y) { return high_product(x, y); }                                                                    \
  V mad_hi(V x, V y, V z) { return high_product(x, y) + z; }                                                           \
  V mad_sat(V x, V y, V z) { return saturating_multiply_add(x, y, z); }                                                \
  V rotate(V x, V count) { return rotate_left(x, count); }                                                             \
  V bitfield_insert(V base, V field, uint offset, uint count) { return insert_field(base, field, offset, count); }     \
  Unsigned<V> bitfield_extract_unsigned(V base, uint offset, uint count) {                                             \
    return extract_field(base, offset, count);                                                                         \
  }                                                                                                                    \
  Signed<V> bitfield_extract_signed(V base, uint offset, uint count) {                                                 \
    return extract_signed_field(base, offset, count);                                                                  \
  }
#define DEFINE_INTEGER(T, N) INTEGER(T##N)
INTEGER_TYPES(ALL_WIDTHS, DEFINE_INTEGER)

#define BIT_COUNTS(T, N)                                                                                               \
  T clz(T x) { return __builtin_clzg(as<Unsigned<T>>(x), element_bits<T>); }                                           \
  T ctz(T x) { return __builtin_ctzg(as<Unsigned<T>>(x), element_bits<T>); }                                           \
  T popcount(T x) { return __builtin_popcountg(as<Unsigned<T>>(x)); }                                                  \
  T bit_reverse(T x) { return __builtin_bitreverse64(x) >> (64 - element_bits<T>); }
INTEGER_TYPES(SCALAR, BIT_COUNTS)

#define VECTORS_ONLY(T, N)                                                                                             \
  BY_LANE_1(T, N, clz)                                                                                                 \
  BY_LANE_1(T, N, ctz)                                                                                                 \
  BY_LANE_1(T, N, popcount)                                                                                            \
  T##N bit_reverse(T##N x) { return __builtin_elementwise_bitreverse(x); }                                             \
  T##N min(T##N x, T y) { return lesser<T##N>(x, y); }                                                                 \
  T##N max(T##N x, T y) { return greater<T##N>(x, y); }                                                                \
  T##N clamp(T##N x, T low, T high) { return clamped<T##N>(x, low, high); }
INTEGER_TYPES(VECTORS, VECTORS_ONLY)

#define UPSAMPLE(T, N)                                                                                                 \
  Doubled<T##N> upsample(T##N high, Unsigned<T##N> low) {                                                              \
    return cast<Doubled<T##N>>(high) << element_bits<T> | cast<Doubled<T##N>>(low);                                    \
  }
ALL_WIDTHS(UPSAMPLE, char)
ALL_WIDTHS(UPSAMPLE, uchar)
ALL_WIDTHS(UPSAMPLE, short)
ALL_WIDTHS(UPSAMPLE, ushort)
ALL_WIDTHS(UPSAMPLE, int)
ALL_WIDTHS(UPSAMPLE, uint)

#define MULTIPLY_24(T, N)                                                                                              \
  T##N mul24(T##N x, T##N y) { return x * y; }                                                                         \
  T##N mad24(T##N x, T##N y, T##N z) { return x * y + z; }
ALL_WIDTHS(MULTIPLY_24, int)
ALL_WIDTHS(MULTIPLY_24, uint)
