"""Barriers, work-item functions and arguments in the shapes that are easy to get wrong."""

import unittest

import numpy as np
import pyopencl as cl
from numpy.testing import assert_array_equal

from launching import run


def zeros(*shape):
    return np.zeros(shape, np.int32)


class Barriers(unittest.TestCase):
    def test_so_many_optional_barriers_that_they_share_one_loop(self):
        stages, rounds, stay = 24, 3, 100
        body = "".join(f"""if (wanted[{j}] >> r & 1) {{
            tile[l] = s; barrier(CLK_LOCAL_MEM_FENCE);
            s += tile[(l + {j}) % stay] + own[(l + {j}) % 2]; barrier(CLK_LOCAL_MEM_FENCE); count += {j}; }}
            s = s * 3 + l;""" for j in range(stages))
        source = f"""kernel void test(global uint *out, global uint *wanted, uint rounds, uint stay) {{
          local uint tile[128];
          uint l = get_local_id(0), s = l, count = 0, own[2] = {{l, 7}};
          if (l >= stay) return;
          for (uint r = 0; r < rounds; ++r) {{ {body} }}
          out[l] = s + count;
        }}"""
        wanted = np.random.default_rng(1).integers(0, 8, stages, np.uint32)
        ids = np.arange(stay, dtype=np.uint32)
        s, count = ids, 0
        for r in range(rounds):
            for j in range(stages):
                if wanted[j] >> r & 1:
                    s, count = s + np.roll(s, -j) + np.where((ids + j) % 2, np.uint32(7), ids), count + j
                s = s * 3 + ids
        out = run(source, (128,), (128,), np.zeros(128, np.uint32), wanted, np.uint32(rounds), np.uint32(stay))
        assert_array_equal(out, np.r_[s + count, [0] * (128 - stay)])

    def test_large_private_array_is_live_across_barriers(self):
        source = """kernel void test(global int *out, int n) {
          int own[2000], l = get_local_id(0);
          for (int k = 0; k < n; ++k) own[k] = k * l;
          barrier(CLK_LOCAL_MEM_FENCE);
          for (int k = 1; k < n; ++k) own[k] += own[k - 1];
          barrier(CLK_LOCAL_MEM_FENCE);
          out[l] = own[n - 1 - l];
        }"""
        ids = np.arange(48)
        assert_array_equal(run(source, (48,), (48,), zeros(48), np.int32(2000)), ids * (1999 - ids) * (2000 - ids) // 2)

    def test_pointers_to_private_memory_stay_valid_and_aligned(self):
        source = """kernel void test(global int *out, int n) {
          int l = get_local_id(0), a[3] __attribute__((aligned(256))) = {l, l, l}, b[3] = {1, 2, 3};
          int *volatile chosen = l % 2 ? a : b;
          barrier(CLK_LOCAL_MEM_FENCE);
          chosen[n] += 100;
          barrier(CLK_LOCAL_MEM_FENCE);
          out[l] = a[n] * 1000 + b[n] + (l % 2 ? (size_t)chosen % 256 : 0);
        }"""
        expected = [(i + 100) * 1000 + 2 if i % 2 else i * 1000 + 102 for i in range(12)]
        assert_array_equal(run(source, (12,), (12,), zeros(12), np.int32(1)), expected)

    def test_private_array_that_work_items_use_by_turns(self):
        source = """kernel void test(global int *out, int a, int b) {
          int own[8] = {0}, i = get_global_id(0);
          own[a] = i;
          own[(i + b) % 8] += 5;
          out[i] = own[a];
        }"""
        ids = np.arange(64)
        assert_array_equal(run(source, (64,), (64,), zeros(64), np.int32(3), np.int32(1)), ids + 5 * (ids % 8 == 2))

    def test_work_items_that_returned_do_not_run_again(self):
        source = """kernel void test(global int *out, int n) {
          local int tile[16];
          int l = get_local_id(0);
          if (l >= n) return;
          int sum = 0;
          for (int round = 0; round < n; ++round) {
            tile[l] = l + round;
            barrier(CLK_LOCAL_MEM_FENCE);
            sum += tile[n - 1 - l];
            barrier(CLK_LOCAL_MEM_FENCE);
          }
          out[l] += sum;
        }"""
        expected = [5 * (4 - i) + 10 if i < 5 else 0 for i in range(16)]
        assert_array_equal(run(source, (16,), (16,), zeros(16), np.int32(5)), expected)

    def test_work_items_come_to_a_barrier_in_different_iterations(self):
        source = """kernel void test(global int *out, int n) {
          int l = get_local_id(0);
          for (int k = 0; k < n; ++k)
            if (k % 4 == l % 4) {
              barrier(CLK_GLOBAL_MEM_FENCE);
              out[l] += k;
            }
        }"""
        assert_array_equal(run(source, (16,), (16,), zeros(16), np.int32(8)), 4 + np.arange(16) % 4 * 2)

    def test_restrict_does_not_carry_a_value_across_a_barrier(self):
        source = """int pass(local int *restrict tile, int l) {
          tile[l] = 1;
          barrier(CLK_LOCAL_MEM_FENCE);
          tile[l ^ 1] += l;
          barrier(CLK_LOCAL_MEM_FENCE);
          return tile[l];
        }
        kernel void test(global int *restrict out, local int *restrict tile) {
          int l = get_local_id(0), got = pass(tile, l);
          out[l] = got;
          barrier(CLK_GLOBAL_MEM_FENCE);
          out[l ^ 2] *= 10;
          barrier(CLK_GLOBAL_MEM_FENCE);
          out[l] += 1;
        }"""
        assert_array_equal(run(source, (8,), (8,), zeros(8), cl.LocalMemory(32)), (1 + (np.arange(8) ^ 1)) * 10 + 1)

    def test_local_variables_and_arguments_do_not_overlap(self):
        source = """kernel void test(global int *out, local char *first, local long *second) {
          local char flags[7];
          local int4 wide[7];
          int l = get_local_id(0), other = 6 - l;
          flags[l] = l; first[l] = 2 * l; second[l] = 100 * l; wide[l] = 1000 * l;
          barrier(CLK_LOCAL_MEM_FENCE);
          out[get_global_id(0)] = flags[other] + first[other] + second[other] + wide[other].w;
        }"""
        result = run(source, (14,), (7,), zeros(14), cl.LocalMemory(7), cl.LocalMemory(56))
        assert_array_equal(result, 1103 * (6 - np.arange(14) % 7))

    def test_local_variable_passed_to_a_function_that_stays_a_call(self):
        source = """__attribute__((noinline)) void put(local int *tile, int l) { tile[l] = l; }
        kernel void test(global int *out) {
          local int tile[8];
          put(tile, get_local_id(0));
          barrier(CLK_LOCAL_MEM_FENCE);
          out[get_local_id(0)] = tile[7 - get_local_id(0)];
        }"""
        assert_array_equal(run(source, (8,), (8,), zeros(8)), np.arange(8)[::-1])

    def test_volatile_accesses_in_a_loop_that_could_be_vectorised(self):
        source = "kernel void test(volatile global int *out) { out[get_global_id(0)] += get_global_id(0); }"
        assert_array_equal(run(source, (128,), (64,), zeros(128)), np.arange(128))

    def test_struct_argument_is_private_across_a_barrier(self):
        source = """typedef struct { char tag; int cell[5]; } Cells;
        kernel void test(global int *out, char before, Cells mine) {
          int l = get_local_id(0);
          mine.cell[l % 5] += l;
          barrier(CLK_LOCAL_MEM_FENCE);
          out[l] = mine.cell[l % 5] + mine.cell[(l + 1) % 5] + mine.tag + before;
        }"""
        cells = np.array([1, 10, 20, 30, 40, 50], np.int32)
        expected = [i + cells[1 + i % 5] + cells[1 + (i + 1) % 5] + 3 for i in range(9)]
        assert_array_equal(run(source, (9,), (9,), zeros(9), np.int8(2), np.void(cells.tobytes())), expected)


class Aliasing(unittest.TestCase):
    def test_work_item_sees_its_own_stores_to_a_record_through_another_argument(self):
        source = """kernel void test(global int *to, global const int *from) {
          size_t i = 2 * get_global_id(0);
          to[i] = from[i + 1] + 5;
          to[i + 1] = from[i] * 3;
        }"""
        records = np.arange(256, dtype=np.int32).reshape(-1, 2)
        expected = (records[:, 1:] + 5) * [1, 3]
        assert_array_equal(run(source, (128,), (64,), records, records), expected)

    def test_constant_argument_may_be_a_buffer_that_the_kernel_writes(self):
        source = """kernel void test(global int *out, global int *to, constant int *from) {
          int l = get_local_id(0), before = from[0];
          barrier(CLK_GLOBAL_MEM_FENCE);
          to[l] = 100 + l;
          barrier(CLK_GLOBAL_MEM_FENCE);
          out[l] = 1000 * before + from[0];
        }"""
        both = np.full(16, 7, np.int32)
        assert_array_equal(run(source, (16,), (16,), zeros(16), both, both), 7100)

    def test_restrict_parameters_change_places_between_calls(self):
        source = """void step(global int *restrict from, global int *restrict to, int l) {
          int x = from[l];
          barrier(CLK_GLOBAL_MEM_FENCE);
          to[l] = x + 1;
        }
        kernel void test(global int *a, global int *b, int steps) {
          for (int k = 0; k < steps; ++k) {
            step(a, b, get_local_id(0));
            global int *was = a; a = b; b = was;
          }
        }"""
        for items in (2, 32):
            assert_array_equal(run(source, (items,), (items,), zeros(items), zeros(items), np.int32(6)), 6)

    def test_local_memory_is_used_for_another_type_after_a_barrier(self):
        source = """kernel void test(global int *out, local int *words, int zero) {
          int l = get_local_id(0);
          words[l] = 1;
          barrier(CLK_LOCAL_MEM_FENCE);
          ((local float *)words)[l + zero] = 2.0f;
          barrier(CLK_LOCAL_MEM_FENCE);
          out[l] = words[l];
        }"""
        for items in (1, 2, 16):
            result = run(source, (items,), (items,), zeros(items), cl.LocalMemory(64), np.int32(0))
            assert_array_equal(result.view(np.float32), 2)


class WorkItemFunctions(unittest.TestCase):
    SOURCE = """kernel void test(global ulong *out, uint d) {
      global ulong *row = out + 10 * get_global_linear_id();
      row[0] = get_global_id(d); row[1] = get_local_id(d); row[2] = get_group_id(d); row[3] = get_global_offset(d);
      row[4] = get_global_size(d); row[5] = get_local_size(d); row[6] = get_num_groups(d);
      row[7] = get_enqueued_local_size(d); row[8] = get_work_dim(); row[9] = get_local_linear_id();
    }"""

    def check(self, global_size, local_size, offset):
        dimensions = len(global_size)
        ids = np.indices(global_size[::-1]).reshape(dimensions, -1)[::-1]
        linear = np.ravel_multi_index((ids % np.array(local_size)[:, None])[::-1], local_size[::-1])
        for d in (0, 1, 2, 3, 2**32 - 1):
            rows = run(self.SOURCE, global_size, local_size, np.zeros((ids.shape[1], 10), np.uint64), np.uint32(d),
                       offset=offset)
            i, size, local, first = (ids[d], global_size[d], local_size[d], offset[d]) if d < dimensions else (0, 1, 1, 0)
            expected = [i + first, i % local, i // local, first, size, local, size // local, local, dimensions, linear]
            assert_array_equal(rows.T, np.broadcast_arrays(*expected), f"dimension {d}")

    def test_three_dimensions_with_an_offset(self):
        self.check((6, 4, 9), (3, 2, 3), (5, 0, 11))

    def test_dimensions_past_the_last(self):
        self.check((20,), (10,), (0,))

    def test_ids_that_do_not_fit_in_32_bits(self):
        self.check((16, 2), (8, 1), (2**32 - 3, 2**40))


class Limits(unittest.TestCase):
    def test_private_memory_past_the_stack_is_refused(self):
        source = """kernel void test(global int *out) {
          int own[1 << 20];
          own[out[0]] = get_local_id(0);
          barrier(CLK_GLOBAL_MEM_FENCE);
          out[0] = own[out[1]];
        }"""
        with self.assertRaises(cl.Error) as refusal:
            run(source, (256,), (256,), zeros(2))
        self.assertEqual(refusal.exception.code, cl.status_code.INVALID_WORK_GROUP_SIZE)
        with self.assertRaises(cl.Error) as refusal:
            run(source.replace("1 << 20", "1 << 28"), (1,), (1,), zeros(2))
        self.assertIn(refusal.exception.code, (cl.status_code.OUT_OF_RESOURCES, cl.status_code.BUILD_PROGRAM_FAILURE))


if __name__ == "__main__":
    unittest.main()
