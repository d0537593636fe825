"""What every generated kernel is given: its parameters, the data behind them, and the functions that it may call."""

import struct

import numpy as np

INPUT_SIZE = 1 << 14  # words
MAX_ITEMS = 2048
PLANE_WORDS = 16  # that each work-item has in a plane of `cells`
OUT_PLANES = 8  # each with one word for each work-item
COUNTERS = 128
# Each section of `marks` has MAX_ITEMS words. The first few hold a bias plus a number from 0 to 7.
BIASES = [1700000000, -2000000000, 4000000000]
NEAR_LIMITS, ROW_STARTS, ROW_ENDS = (MAX_ITEMS * (len(BIASES) + section) for section in range(3))
SETTINGS = struct.pack("<i12BfhxxQI4x", BIASES[0], 9, 0, 200, 3, 17, 1, 64, 5, 2, 31, 8, 4, 0.7, -300, 1 << 40, 1 << 30)

PARAMETERS = """global const uint *words, global const float *reals, global const uint *marks, constant uint *constants,
    global uint *out, global uint *own, global uint *counters, global uint *cells, global uint *same_cells,
    global const uint *other_cells, local uint *scratch, Settings settings, int u0, int u1, int width, uint edge,
    int one"""

PRELUDE = """
#pragma OPENCL FP_CONTRACT OFF
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef half __attribute__((may_alias)) any_half;
#endif
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
typedef struct { int bias; uchar rows[12]; float scale; short low; ulong wide; uint far; } Settings;
typedef struct { uchar tag; short small[3]; uint word; } Record;
typedef struct { float weight; int count; ushort low, high; } Sample;
typedef struct __attribute__((packed)) { uchar tag; uint word; ushort half_word; } Packed;
typedef struct { uint a; float b; } Pair;
typedef uchar __attribute__((may_alias)) any_uchar;
typedef ushort __attribute__((may_alias)) any_ushort;
typedef uint __attribute__((may_alias)) any_uint;
typedef ulong __attribute__((may_alias)) any_ulong;
constant uint primes[8] = {2, 3, 5, 7, 11, 13, 17, 19};
constant uchar digits[16] = {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3};
constant long grid[2][8] = {{-1, 2, -3, 4, -5, 6, -7, 8}, {9, 8, 7, 6, 5, 4, 3, 2}};
constant Record catalogue[8] = {{1, {2, 3, 4}, 5}, {6, {7, 8, 9}, 10}, {11, {12}, 13}, {14}, {15}, {16}, {17}, {18}};
float finite(float value) { return isnan(value) ? 1.0f : value; }
uint bits(float value) { return as_uint(finite(value)); }
uint wide_bits(double value) { return isnan(value) ? 1 : (uint)(as_ulong(value) ^ as_ulong(value) >> 32); }
void step_apart(global uint *restrict to, global const uint *restrict from) { *to = *to * 3 + *from; }
// We inline all but recursive functions, so these pretend to recurse. `one` is 1.
#ifdef OURS
#define NEVER(statement) if (one > 1) statement
#else
#define NEVER(statement)
#endif
uint stir(uint a, uchar b, int one) { NEVER(a ^= stir(a, b, one - 1)); return b & 1 ? a * 77 + b : a >> 3; }
uint4 turn(uint4 a, uint b, int one) { NEVER(a = turn(a, b, one - 1)); return a.yzwx + b; }
uint3 turn3(uint3 a, bool flip, int one) { NEVER(a = turn3(a, flip, one - 1)); return flip ? a.zxy : a + 1; }
void bump(Record *r, uint by, int one) { NEVER(bump(r, by, one - 1)); r->small[by % 3] ^= by & 255; }
Pair pair_of(uint a, int one) { NEVER(a = pair_of(a, one - 1).a); Pair pair = {a ^ 5, a & 255}; return pair; }
Sample sample_of(int a, int one) { NEVER(a = sample_of(a, one - 1).low); Sample s = {a, a, 2, a}; return s; }
uint weigh(Sample s, int one) { NEVER(s.count = weigh(s, one - 1)); return s.count ^ s.high * bits(s.weight); }
uint peek(global const uint *at, long step, int one) { NEVER(step = peek(at, step, one - 1)); return at[step]; }
void poke(global uint *at, uint value, int one) { NEVER(poke(at, value, one - 1)); *at += value; }
"""


def marks(rng):
    biased = [bias + rng.integers(0, 8, MAX_ITEMS) for bias in BIASES]
    # Both the words and their low halves lie close to where a signed or an unsigned type wraps.
    near_limits = rng.choice([0, 1 << 31, 1 << 15], MAX_ITEMS) + rng.integers(-20, 20, MAX_ITEMS)
    starts = rng.integers(0, INPUT_SIZE // 2, MAX_ITEMS)
    ends = starts + rng.choice([0, 1, 3, 15, 16, 33, 70], MAX_ITEMS)
    return np.concatenate([*biased, near_limits, starts, ends]).astype(np.uint32)


def shared_inputs():
    """The arrays behind the first four parameters."""
    rng = np.random.default_rng(1)
    return [rng.integers(0, 1 << 32, INPUT_SIZE, np.uint32), rng.normal(0, 10, INPUT_SIZE).astype(np.float32), marks(rng),
            rng.integers(0, 1 << 32, 256, np.uint32)]
