// The atomics of OpenCL C 1.x, which order nothing else and so need no fences.
#include "types.h"

#define UPDATE(SPACE, T, name, builtin)                                                                                \
  T name(volatile SPACE T *p, T value) { return builtin(const_cast<SPACE T *>(p), value, __ATOMIC_RELAXED); }

#define ATOMICS(SPACE, T, prefix)                                                                                      \
  UPDATE(SPACE, T, prefix##add, __atomic_fetch_add)                                                                    \
  UPDATE(SPACE, T, prefix##sub, __atomic_fetch_sub)                                                                    \
  UPDATE(SPACE, T, prefix##min, __atomic_fetch_min)                                                                    \
  UPDATE(SPACE, T, prefix##max, __atomic_fetch_max)                                                                    \
  UPDATE(SPACE, T, prefix##and, __atomic_fetch_and)                                                                    \
  UPDATE(SPACE, T, prefix## or, __atomic_fetch_or)                                                                     \
  UPDATE(SPACE, T, prefix## xor, __atomic_fetch_xor)                                                                   \
  UPDATE(SPACE, T, prefix##xchg, __atomic_exchange_n)                                                                  \
  T prefix##inc(volatile SPACE T *p) { return prefix##add(p, T{1}); }                                                  \
  T prefix##dec(volatile SPACE T *p) { return prefix##add(p, static_cast<T>(-1)); }                                    \
  T prefix##cmpxchg(volatile SPACE T *p, T expected, T value) {                                                        \
    __atomic_compare_exchange_n(const_cast<SPACE T *>(p), &expected, value, false, __ATOMIC_RELAXED,                   \
                                __ATOMIC_RELAXED);                                                                     \
    return expected;                                                                                                   \
  }

#define WITH_PREFIX(SPACE, prefix)                                                                                     \
  ATOMICS(SPACE, int, prefix)                                                                                          \
  ATOMICS(SPACE, uint, prefix)                                                                                         \
  ATOMICS(SPACE, long, prefix)                                                                                         \
  ATOMICS(SPACE, ulong, prefix)                                                                                        \
  float prefix##xchg(volatile SPACE float *p, float value) {                                                           \
    return as<float>(prefix##xchg(reinterpret_cast<volatile SPACE int *>(p), as<int>(value)));                         \
  }

#define IN_SPACE(SPACE) WITH_PREFIX(SPACE, atomic_) WITH_PREFIX(SPACE, atom_)
IN_SPACE(GLOBAL)
IN_SPACE(LOCAL)
IN_SPACE(GENERIC)
