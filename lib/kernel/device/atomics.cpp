// The C11 atomics on one address space, SPACE. Compiled once for each.
//
// Orders are constants in nearly every kernel, so after inlining one instruction is left of each function.
// The harts' memory is coherent, which satisfies every scope.
#include "memory_model.h"

#define OBJECT(SPACE, T) volatile SPACE _Atomic(T) *object
#define PLAIN(SPACE, T) const_cast<SPACE T *>(reinterpret_cast<volatile SPACE T *>(object))
#define UNPACK(...) __VA_ARGS__

/// The forms that take a scope or leave out the order, from the one that takes only the order.
#define OTHER_FORMS(Result, name, parameters, arguments)                                                               \
  Result name##_explicit(UNPACK parameters, memory_order order, memory_scope) {                                        \
    return name##_explicit(UNPACK arguments, order);                                                                   \
  }                                                                                                                    \
  Result name parameters { return name##_explicit(UNPACK arguments, sequentially_consistent); }

#define FORMS(Result, name, parameters, arguments, value)                                                              \
  Result name##_explicit(UNPACK parameters, memory_order order) { return value; }                                      \
  OTHER_FORMS(Result, name, parameters, arguments)

#define FETCH(SPACE, T, Operand, operation)                                                                            \
  FORMS(T, atomic_fetch_##operation, (OBJECT(SPACE, T), Operand operand), (object, operand),                           \
        __atomic_fetch_##operation(PLAIN(SPACE, T), static_cast<T>(operand), order))

template <typename Word, typename Pointer>
static bool compare_exchange(Pointer object, Word &expected, Word desired, memory_order success, memory_order failure) {
  // The success order is the stronger one, unless it only releases. One order keeps the code small.
  const int order = success == failure || failure == relaxed ? success : sequentially_consistent;
  if (order == __ATOMIC_RELAXED || order == __ATOMIC_RELEASE)
    return __atomic_compare_exchange_n(object, &expected, desired, false, order, __ATOMIC_RELAXED);
  return __atomic_compare_exchange_n(object, &expected, desired, false, order, __ATOMIC_ACQUIRE);
}

#define COMPARE_EXCHANGE(SPACE, EXPECTED_SPACE, T, name)                                                               \
  bool name##_explicit(OBJECT(SPACE, T), EXPECTED_SPACE T *expected, T desired, memory_order success,                  \
                       memory_order failure) {                                                                         \
    auto seen = as<Unsigned<T>, T>(*expected);                                                                         \
    if (compare_exchange(PLAIN(SPACE, Unsigned<T>), seen, as<Unsigned<T>>(desired), success, failure))                 \
      return true;                                                                                                     \
    *expected = as<T>(seen);                                                                                           \
    return false;                                                                                                      \
  }                                                                                                                    \
  bool name##_explicit(OBJECT(SPACE, T), EXPECTED_SPACE T *expected, T desired, memory_order success,                  \
                       memory_order failure, memory_scope) {                                                           \
    return name##_explicit(object, expected, desired, success, failure);                                               \
  }                                                                                                                    \
  bool name(OBJECT(SPACE, T), EXPECTED_SPACE T *expected, T desired) {                                                 \
    return name##_explicit(object, expected, desired, sequentially_consistent, sequentially_consistent);               \
  }
#define COMPARE_EXCHANGES(SPACE, EXPECTED_SPACE, T)                                                                    \
  COMPARE_EXCHANGE(SPACE, EXPECTED_SPACE, T, atomic_compare_exchange_strong)                                           \
  COMPARE_EXCHANGE(SPACE, EXPECTED_SPACE, T, atomic_compare_exchange_weak)

#define ANY_TYPE(SPACE, T)                                                                                             \
  void atomic_init(OBJECT(SPACE, T), T value) { *PLAIN(SPACE, T) = value; }                                            \
  FORMS(T, atomic_load, (OBJECT(SPACE, T)), (object), as<T>(__atomic_load_n(PLAIN(SPACE, Unsigned<T>), order)))        \
  FORMS(void, atomic_store, (OBJECT(SPACE, T), T value), (object, value),                                              \
        __atomic_store_n(PLAIN(SPACE, Unsigned<T>), as<Unsigned<T>>(value), order))                                    \
  FORMS(T, atomic_exchange, (OBJECT(SPACE, T), T value), (object, value),                                              \
        as<T>(__atomic_exchange_n(PLAIN(SPACE, Unsigned<T>), as<Unsigned<T>>(value), order)))                          \
  COMPARE_EXCHANGES(SPACE, PRIVATE, T)                                                                                 \
  COMPARE_EXCHANGES(SPACE, GLOBAL, T)                                                                                  \
  COMPARE_EXCHANGES(SPACE, LOCAL, T)                                                                                   \
  COMPARE_EXCHANGES(SPACE, GENERIC, T)                                                                                 \
  FETCH(SPACE, T, T, add)                                                                                              \
  FETCH(SPACE, T, T, sub)                                                                                              \
  FETCH(SPACE, T, T, min)                                                                                              \
  FETCH(SPACE, T, T, max)

#define INTEGER(SPACE, T) ANY_TYPE(SPACE, T) FETCH(SPACE, T, T, and) FETCH(SPACE, T, T, or) FETCH(SPACE, T, T, xor)

INTEGER(SPACE, int)
INTEGER(SPACE, uint)
INTEGER(SPACE, long)
INTEGER(SPACE, ulong)
ANY_TYPE(SPACE, float)
ANY_TYPE(SPACE, double)

// An atomic_uintptr_t moves by a ptrdiff_t.
FETCH(SPACE, ulong, long, add)
FETCH(SPACE, ulong, long, sub)

FORMS(bool, atomic_flag_test_and_set, (OBJECT(SPACE, int)), (object), atomic_exchange_explicit(object, 1, order))
FORMS(void, atomic_flag_clear, (OBJECT(SPACE, int)), (object), atomic_store_explicit(object, 0, order))
