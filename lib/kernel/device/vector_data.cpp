// vload and vstore.
#include "overloads.h"
#include "unaligned.h"

#define VLOAD(SPACE, T, N)                                                                                             \
  T##N vload##N(ulong offset, const SPACE T *p) { return LOAD_##N(SPACE, T##N, p + offset * N); }
#define VSTORE(SPACE, T, N)                                                                                            \
  void vstore##N(T##N data, ulong offset, SPACE T *p) { STORE_##N(SPACE, T##N, p + offset * N, data); }
#define DEFINE(T, N) READABLE_SPACES(VLOAD, T, N) WRITABLE_SPACES(VSTORE, T, N)
ALL_TYPES(VECTORS, DEFINE)
