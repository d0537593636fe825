// The functions that RISC-V code generation and checked code may call. This module needs no other.
#include "half.h"
#include "math/exact.h"
#include "races.h"
#include "soft_float_calls.h"

template <typename T>
static T split_exponent(T x, int *exponent) {
  const math::WithInteger<T> parts = math::frexp(x);
  *exponent = parts.integer;
  return parts.value;
}

extern "C" {

static bool can_copy_words(const void *to, const void *from) {
  return (reinterpret_cast<ulong>(to) | reinterpret_cast<ulong>(from)) % sizeof(ulong) == 0;
}

static void copy_forward(char *to, const char *from, ulong bytes) {
  ulong done = 0;
  if (can_copy_words(to, from))
    for (; bytes - done >= sizeof(ulong); done += sizeof(ulong))
      *reinterpret_cast<ulong *>(to + done) = *reinterpret_cast<const ulong *>(from + done);
  for (; done < bytes; ++done)
    to[done] = from[done];
}

void *memcpy(void *to, const void *from, ulong bytes) {
  copy_forward(static_cast<char *>(to), static_cast<const char *>(from), bytes);
  return to;
}

void *memmove(void *to, const void *from, ulong bytes) {
  if (reinterpret_cast<ulong>(to) - reinterpret_cast<ulong>(from) >= bytes)
    return memcpy(to, from, bytes);
  while (bytes-- > 0)
    static_cast<char *>(to)[bytes] = static_cast<const char *>(from)[bytes];
  return to;
}

void *memset(void *to, int value, ulong bytes) {
  char *next = static_cast<char *>(to), *const end = next + bytes;
  while (next != end && reinterpret_cast<ulong>(next) % sizeof(ulong) != 0)
    *next++ = static_cast<char>(value);
  for (; end - next >= long{sizeof(ulong)}; next += sizeof(ulong))
    *reinterpret_cast<ulong *>(next) = static_cast<uchar>(value) * 0x0101010101010101UL;
  while (next != end)
    *next++ = static_cast<char>(value);
  return to;
}

int memcmp(const void *first, const void *second, ulong bytes) {
  for (ulong i = 0; i < bytes; ++i)
    if (const int difference = static_cast<const uchar *>(first)[i] - static_cast<const uchar *>(second)[i])
      return difference;
  return 0;
}

// Without Zfh these two surround every operation on halves, so all but subnormals take a short path in integers.
// LLVM also widens halves that a program only moves, so a NaN has to come back with every bit that it had.

constexpr uint half_infinity = 0x7C00, dropped_bits = 13;
constexpr uint rebias = (math::exponent_bias<float> - math::exponent_bias<half>) << math::fraction_bits<float>;

float __extendhfsf2(half x) {
  const uint magnitude = as<ushort>(x) & 0x7FFF, sign = (as<ushort>(x) & 0x8000U) << 16;
  if (magnitude <= math::fraction_mask<half>)
    return from_half_bits(as<ushort>(x));
  return as<float>(sign | ((magnitude << dropped_bits) + (magnitude < half_infinity ? rebias : 2 * rebias)));
}

half __truncsfhf2(float x) {
  const uint magnitude = math::bits(x) & ~math::sign_mask<float>, sign = math::bits(x) >> 16 & 0x8000;
  if (magnitude < math::bits(0x1p-14f))
    return as<half>(to_half_bits<Rounding::ToEven>(x));
  const uint kept = magnitude >> dropped_bits, below_half_ulp = (1 << (dropped_bits - 1)) - 1;
  if (magnitude > math::bits(math::infinity<float>))
    return as<half, ushort>(sign | half_infinity | greater<uint>(kept & math::fraction_mask<half>, 1));
  return as<half, ushort>(sign |
                          lesser((magnitude - rebias + below_half_ulp + (kept & 1)) >> dropped_bits, half_infinity));
}

half __truncdfhf2(double x) { return as<half>(to_half_bits<Rounding::ToEven>(x)); }

// For LLVM's exact math intrinsics, which programs reach through Clang's __builtin_ functions, and for SPIR-V's
// remainder. The inexact ones have become calls of built-ins long before code is generated.

float fmodf(float x, float y) { return math::fmod(x, y); }
double fmod(double x, double y) { return math::fmod(x, y); }
float ldexpf(float x, int n) { return math::ldexp(x, n); }
double ldexp(double x, int n) { return math::ldexp(x, n); }
float frexpf(float x, int *exponent) { return split_exponent(x, exponent); }
double frexp(double x, int *exponent) { return split_exponent(x, exponent); }
float nearbyintf(float x) { return math::rint(x); }
double nearbyint(double x) { return math::rint(x); }

} // extern "C"
