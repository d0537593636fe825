// vload_half and vstore_half, with their aligned forms and rounding modes.
#include "half.h"
#include "overloads.h"
#include "unaligned.h"

#define VLOAD(SPACE, N, name, stride)                                                                                  \
  float##N name(ulong offset, const SPACE half *p) {                                                                   \
    const SPACE ushort *address = reinterpret_cast<const SPACE ushort *>(p) + offset * (stride);                       \
    return from_half_bits<ushort##N>(LOAD_##N(SPACE, ushort##N, address));                                             \
  }
#define VSTORE(SPACE, T, N, name, stride, mode)                                                                        \
  void name(T##N data, ulong offset, SPACE half *p) {                                                                  \
    SPACE ushort *address = reinterpret_cast<SPACE ushort *>(p) + offset * (stride);                                   \
    const ushort##N bits = to_half_bits<Rounding::mode>(data);                                                         \
    STORE_##N(SPACE, ushort##N, address, bits);                                                                        \
  }

#define PACKED(N) lanes<half##N>
#define ALIGNED(N) sizeof(half##N) / sizeof(half)

#define LOADS(T, N)                                                                                                    \
  READABLE_SPACES(VLOAD, N, vload_half##N, PACKED(N)) READABLE_SPACES(VLOAD, N, vloada_half##N, ALIGNED(N))
ALL_WIDTHS(LOADS, float)

#define STORES_IN_MODE(T, N, suffix, mode)                                                                             \
  WRITABLE_SPACES(VSTORE, T, N, vstore_half##N##suffix, PACKED(N), mode)                                               \
  WRITABLE_SPACES(VSTORE, T, N, vstorea_half##N##suffix, ALIGNED(N), mode)
#define STORES(T, N)                                                                                                   \
  STORES_IN_MODE(T, N, , ToEven)                                                                                       \
  STORES_IN_MODE(T, N, _rte, ToEven)                                                                                   \
  STORES_IN_MODE(T, N, _rtz, ToZero)                                                                                   \
  STORES_IN_MODE(T, N, _rtp, Up)                                                                                       \
  STORES_IN_MODE(T, N, _rtn, Down)
ALL_WIDTHS(STORES, float)
ALL_WIDTHS(STORES, double)
