// shuffle and shuffle2. With a constant mask, the optimiser makes one shuffle instruction of each.
#include "overloads.h"

#define PICK(i, N) x[mask[i] % N]
#define PICK_FROM_TWO(i, N) mask[i] & N ? y[mask[i] % N] : x[mask[i] % N]

#define SHUFFLE(T, N, M)                                                                                               \
  T##M shuffle(T##N x, Unsigned<T##M> mask) { return {LANES_##M(PICK, N)}; }                                           \
  T##M shuffle2(T##N x, T##N y, Unsigned<T##M> mask) { return {LANES_##M(PICK_FROM_TWO, N)}; }
#define FROM_WIDTH(T, N) SHUFFLE(T, N, 2) SHUFFLE(T, N, 4) SHUFFLE(T, N, 8) SHUFFLE(T, N, 16)
#define POWERS_OF_TWO(M, T, ...) M(T, 2) M(T, 4) M(T, 8) M(T, 16)
ALL_TYPES(POWERS_OF_TWO, FROM_WIDTH)
