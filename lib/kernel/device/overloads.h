// Macros that repeat a definition for each type, width or address space.
//
// A definition is a macro M(T, N, ...): T is the element type, and N the lanes, or nothing for a scalar. So T##N is
// the whole type.
#pragma once

#include "types.h"

#define SCALAR(M, T, ...) M(T, __VA_OPT__(, ) __VA_ARGS__)
#define VECTORS(M, T, ...)                                                                                             \
  M(T, 2 __VA_OPT__(, ) __VA_ARGS__)                                                                                   \
  M(T, 3 __VA_OPT__(, ) __VA_ARGS__)                                                                                   \
  M(T, 4 __VA_OPT__(, ) __VA_ARGS__)                                                                                   \
  M(T, 8 __VA_OPT__(, ) __VA_ARGS__)                                                                                   \
  M(T, 16 __VA_OPT__(, ) __VA_ARGS__)
#define ALL_WIDTHS(M, T, ...) SCALAR(M, T, __VA_ARGS__) VECTORS(M, T, __VA_ARGS__)

// WIDTHS is one of the three above.
#define SIGNED_TYPES(WIDTHS, M, ...)                                                                                   \
  WIDTHS(M, char, __VA_ARGS__) WIDTHS(M, short, __VA_ARGS__) WIDTHS(M, int, __VA_ARGS__) WIDTHS(M, long, __VA_ARGS__)
#define UNSIGNED_TYPES(WIDTHS, M, ...)                                                                                 \
  WIDTHS(M, uchar, __VA_ARGS__)                                                                                        \
  WIDTHS(M, ushort, __VA_ARGS__) WIDTHS(M, uint, __VA_ARGS__) WIDTHS(M, ulong, __VA_ARGS__)
#define INTEGER_TYPES(...) SIGNED_TYPES(__VA_ARGS__) UNSIGNED_TYPES(__VA_ARGS__)
#define REAL_TYPES(WIDTHS, M, ...)                                                                                     \
  WIDTHS(M, half, __VA_ARGS__) WIDTHS(M, float, __VA_ARGS__) WIDTHS(M, double, __VA_ARGS__)
#define ALL_TYPES(...) INTEGER_TYPES(__VA_ARGS__) REAL_TYPES(__VA_ARGS__)

#define WRITABLE_SPACES(M, ...)                                                                                        \
  M(PRIVATE, __VA_ARGS__) M(GLOBAL, __VA_ARGS__) M(LOCAL, __VA_ARGS__) M(GENERIC, __VA_ARGS__)
#define READABLE_SPACES(M, ...) WRITABLE_SPACES(M, __VA_ARGS__) M(CONSTANT, __VA_ARGS__)

// LANES_N(F, ...) is the list F(0, ...), F(1, ...) and so on.
#define LANES_2(F, ...) F(0, __VA_ARGS__), F(1, __VA_ARGS__)
#define LANES_3(F, ...) LANES_2(F, __VA_ARGS__), F(2, __VA_ARGS__)
#define LANES_4(F, ...) LANES_3(F, __VA_ARGS__), F(3, __VA_ARGS__)
#define LANES_8(F, ...)                                                                                                \
  LANES_4(F, __VA_ARGS__), F(4, __VA_ARGS__), F(5, __VA_ARGS__), F(6, __VA_ARGS__), F(7, __VA_ARGS__)
#define LANES_16(F, ...)                                                                                               \
  LANES_8(F, __VA_ARGS__), F(8, __VA_ARGS__), F(9, __VA_ARGS__), F(10, __VA_ARGS__), F(11, __VA_ARGS__),               \
      F(12, __VA_ARGS__), F(13, __VA_ARGS__), F(14, __VA_ARGS__), F(15, __VA_ARGS__)

// Vector overloads that call the scalar one for each lane.
#define CALL_1(i, name) name(x[i])
#define CALL_2(i, name) name(x[i], y[i])
#define CALL_3(i, name) name(x[i], y[i], z[i])
#define BY_LANE_1(T, N, name)                                                                                          \
  T##N name(T##N x) { return {LANES_##N(CALL_1, name)}; }
#define BY_LANE_2(T, N, name)                                                                                          \
  T##N name(T##N x, T##N y) { return {LANES_##N(CALL_2, name)}; }
#define BY_LANE_3(T, N, name)                                                                                          \
  T##N name(T##N x, T##N y, T##N z) { return {LANES_##N(CALL_3, name)}; }
