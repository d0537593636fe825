// The part of the C library and of the C++ ABI that kernels may call, on top of OpenCL's built-ins. rvx-c++ links what
// a kernel needs of it. It is compiled for riscv64 without headers.
#include "image.h"

using size_t = decltype(sizeof 0);

extern "C" {
int printf(const char *format, ...);
void __rvx_abort(long, long, long, long, long, long);
/// rvx-c++ makes this an argument of the kernel.
rvx::offload::SharedState *__rvx_offload_shared();
/// rvx-c++ removes this, and keeps the kernel from being vectorised.
void __rvx_offload_takes_locks();
void work_group_barrier(unsigned fences) asm("_Z7barrierj");
}

// Declares an OpenCL built-in by its mangled name: `length` is that of `name`, and `codes` are its parameters' types.
#define BUILTIN(result, name, length, codes, ...) result builtin_##name(__VA_ARGS__) asm("_Z" #length #name codes)
#define UNARY(name, length)                                                                                            \
  BUILTIN(float, name, length, "f", float);                                                                            \
  BUILTIN(double, name, length, "d", double);                                                                          \
  extern "C" float name##f(float x) { return builtin_##name(x); }                                                      \
  extern "C" double name(double x) { return builtin_##name(x); }
#define WITH_SECOND(name, length, Float, float_codes, Double, double_codes)                                            \
  BUILTIN(float, name, length, float_codes, float, Float);                                                             \
  BUILTIN(double, name, length, double_codes, double, Double);                                                         \
  extern "C" float name##f(float x, Float y) { return builtin_##name(x, y); }                                          \
  extern "C" double name(double x, Double y) { return builtin_##name(x, y); }
#define BINARY(name, length) WITH_SECOND(name, length, float, "ff", double, "dd")

UNARY(acos, 4)
UNARY(acosh, 5)
UNARY(asin, 4)
UNARY(asinh, 5)
UNARY(atan, 4)
UNARY(atanh, 5)
UNARY(cbrt, 4)
UNARY(ceil, 4)
UNARY(cos, 3)
UNARY(cosh, 4)
UNARY(erf, 3)
UNARY(erfc, 4)
UNARY(exp, 3)
UNARY(exp10, 5)
UNARY(exp2, 4)
UNARY(expm1, 5)
UNARY(fabs, 4)
UNARY(floor, 5)
UNARY(lgamma, 6)
UNARY(log, 3)
UNARY(log10, 5)
UNARY(log1p, 5)
UNARY(log2, 4)
UNARY(logb, 4)
UNARY(rint, 4)
UNARY(round, 5)
UNARY(sin, 3)
UNARY(sinh, 4)
UNARY(sqrt, 4)
UNARY(tan, 3)
UNARY(tanh, 4)
UNARY(tgamma, 6)
UNARY(trunc, 5)
BINARY(atan2, 5)
BINARY(copysign, 8)
BINARY(fdim, 4)
BINARY(fmax, 4)
BINARY(fmin, 4)
BINARY(fmod, 4)
BINARY(hypot, 5)
BINARY(nextafter, 9)
BINARY(pow, 3)
BINARY(remainder, 9)
WITH_SECOND(ldexp, 5, int, "fi", int, "di")
WITH_SECOND(frexp, 5, int *, "fPi", int *, "dPi")
WITH_SECOND(modf, 4, float *, "fPf", double *, "dPd")

static int clamp_to_int(long n) { return n < -__INT_MAX__ ? -__INT_MAX__ : n > __INT_MAX__ ? __INT_MAX__ : int(n); }

// OpenCL C has these in another form, or not at all.
#define DERIVED(T, f, code)                                                                                            \
  BUILTIN(int, ilogb, 5, code, T);                                                                                     \
  BUILTIN(T, remquo, 6, code code "Pi", T, T, int *);                                                                  \
  extern "C" {                                                                                                         \
  int ilogb##f(T x) { return builtin_ilogb(x); }                                                                       \
  T remquo##f(T x, T y, int *quotient) { return builtin_remquo(x, y, quotient); }                                      \
  T fma##f(T x, T y, T z) { return __builtin_elementwise_fma(x, y, z); }                                               \
  T nan##f(const char *) { return __builtin_nan##f(""); }                                                              \
  T nearbyint##f(T x) { return rint##f(x); }                                                                           \
  long lrint##f(T x) { return long(rint##f(x)); }                                                                      \
  long long llrint##f(T x) { return lrint##f(x); }                                                                     \
  long lround##f(T x) { return long(round##f(x)); }                                                                    \
  long long llround##f(T x) { return lround##f(x); }                                                                   \
  T scalbn##f(T x, int n) { return ldexp##f(x, n); }                                                                   \
  T scalbln##f(T x, long n) { return ldexp##f(x, clamp_to_int(n)); }                                                   \
  void sincos##f(T x, T *sine, T *cosine) { *sine = sin##f(x), *cosine = cos##f(x); }                                  \
  T cabs##f(_Complex T z) { return hypot##f(__real__ z, __imag__ z); }                                                 \
  T carg##f(_Complex T z) { return atan2##f(__imag__ z, __real__ z); }                                                 \
  }
DERIVED(float, f, "f")
DERIVED(double, , "d")

static char *append(char *to, const char *end, const char *text) {
  while (*text != '\0' && to != end)
    *to++ = *text++;
  *to = '\0';
  return to;
}

/// Ends the launch, with the three texts joined as its message.
[[noreturn]] static void fail(const char *first, const char *second = "", const char *third = "") {
  char *const message = __rvx_offload_shared()->abort_message;
  const char *const end = message + sizeof(rvx::offload::SharedState::abort_message) - 1;
  append(append(append(message, end, first), end, second), end, third);
  __rvx_abort(0, 0, 0, 0, 0, 0);
  __builtin_unreachable();
}

static int32_t *lock_of(const void *address) {
  constexpr size_t count = sizeof(rvx::offload::SharedState::locks) / sizeof(int32_t);
  return &__rvx_offload_shared()->locks[reinterpret_cast<size_t>(address) / 4 % count];
}

extern "C" {

[[gnu::always_inline]] void __rvx_offload_barrier() {
  constexpr unsigned local_and_global = 3;
  work_group_barrier(local_and_global);
}

[[noreturn]] void __rvx_offload_abort(const char *message) { fail(message); }
bool __rvx_offload_try_lock(const void *address) {
  __rvx_offload_takes_locks();
  return !__atomic_exchange_n(lock_of(address), 1, __ATOMIC_ACQUIRE);
}
void __rvx_offload_unlock(const void *address) { __atomic_store_n(lock_of(address), 0, __ATOMIC_RELEASE); }

[[noreturn]] void abort() { fail("abort was called"); }
[[noreturn]] void __cxa_pure_virtual() { fail("a pure virtual function was called"); }
[[noreturn]] void __assert_fail(const char *condition, const char *, unsigned, const char *) {
  fail("the assertion `", condition, "` failed");
}

int abs(int x) { return x < 0 ? -x : x; }
long labs(long x) { return x < 0 ? -x : x; }
long long llabs(long long x) { return labs(x); }
int puts(const char *text) { return printf("%s\n", text); }
int putchar(int letter) { return printf("%c", letter) < 0 ? -1 : letter; }

size_t strlen(const char *text) {
  size_t length = 0;
  while (text[length] != '\0')
    ++length;
  return length;
}

int strcmp(const char *first, const char *second) {
  for (; *first != '\0' && *first == *second; ++first)
    ++second;
  return static_cast<unsigned char>(*first) - static_cast<unsigned char>(*second);
}

int memcmp(const void *first, const void *second, size_t bytes) {
  for (size_t i = 0; i < bytes; ++i)
    if (const int order = static_cast<const unsigned char *>(first)[i] - static_cast<const unsigned char *>(second)[i])
      return order;
  return 0;
}

} // extern "C"

// Every virtual destructor refers to these.
void operator delete(void *) noexcept { fail("a kernel cannot delete"); }
void operator delete(void *, size_t) noexcept { fail("a kernel cannot delete"); }
