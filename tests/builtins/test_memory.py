"""Atomics, asynchronous copies, the generic address space and the counters, on the device."""

import unittest

import numpy as np
import pyopencl.array as arrays
from expressions import build, queue


def run(source, items, group, *values):
    buffers = [arrays.to_device(queue, array) for array in values]
    build(source).test(queue, (items,), (group,), *(buffer.data for buffer in buffers))
    return [buffer.get() for buffer in buffers]


class Memory(unittest.TestCase):
    def test_atomics_lose_no_update(self):
        items = 4096
        words, longs, reals = run("""
            kernel void test(global int *words, global long *longs, global atomic_float *reals) {
              int i = get_global_id(0);
              atomic_inc(words);
              atomic_min(words + 1, -i);
              atomic_max((global uint *)words + 2, -i);
              atomic_fetch_xor_explicit((global atomic_int *)words + 3, i * i, memory_order_relaxed);
              atom_add(longs, (long)i << 32);
              atomic_fetch_sub((global atomic_long *)longs + 1, i);
              float seen = atomic_load_explicit(reals, memory_order_relaxed);
              while (!atomic_compare_exchange_weak(reals, &seen, seen + 0.5f))
                ;
              if (!atomic_flag_test_and_set((global atomic_flag *)words + 4))
                words[5] += 1;
            }""", items, 64, np.zeros(6, np.int32), np.zeros(2, np.int64), np.zeros(1, np.float32))
        total = items * (items - 1) // 2
        self.assertEqual(list(words), [items, 1 - items, -1, np.bitwise_xor.reduce(np.arange(items)**2), 1, 1])
        self.assertEqual(list(longs), [total << 32, -total])
        self.assertEqual(reals[0], items / 2)

    def test_asynchronous_copies(self):
        source = np.arange(2 * 74 * 4, dtype=np.float32)
        _, result = run("""
            kernel void test(global const float4 *in, global float4 *out) {
              local float4 tile[37];
              event_t copied = async_work_group_strided_copy(tile, in + 74 * get_group_id(0), 37, 2, 0);
              wait_group_events(1, &copied);
              if (get_local_id(0) == 0)
                tile[36] = -tile[36];
              barrier(CLK_LOCAL_MEM_FENCE);
              copied = async_work_group_copy(out + 37 * get_group_id(0), tile, 37, 0);
              wait_group_events(1, &copied);
            }""", 10, 5, source, np.zeros((2, 37, 4), np.float32))
        wanted = source.reshape(2, 74, 4)[:, ::2].copy()
        wanted[:, 36] *= -1
        np.testing.assert_array_equal(result, wanted)

    def test_a_generic_pointer_knows_its_address_space(self):
        result, = run("""
            kernel void test(global int *out) {
              local int shared;
              int own, i = get_global_id(0);
              int *p = i % 3 == 0 ? (int *)out : i % 3 == 1 ? (int *)&shared : (int *)&own;
              out[i] = (to_global(p) == out) + 2 * (to_local(p) == &shared) + 4 * (to_private(p) == &own) +
                       8 * (!!to_global(p) + !!to_local(p) + !!to_private(p)) +
                       32 * (get_fence(p) == CLK_LOCAL_MEM_FENCE);
            }""", 12, 12, np.zeros(12, np.int32))
        self.assertEqual(list(result), [9, 42, 12] * 4)

    def test_counters_advance(self):
        (cycles, ticks), = run("""
            kernel void test(volatile global long *out) {
              long cycles = get_cycle_counter(), ticks = get_time_counter();
              for (int i = 0; i < 100000; ++i)
                out[0] = 0;
              out[0] = get_cycle_counter() - cycles;
              out[1] = get_time_counter() - ticks;
            }""", 1, 1, np.zeros(2, np.int64))
        self.assertGreater(cycles, 0)
        self.assertGreater(ticks, 0)


if __name__ == "__main__":
    unittest.main()
