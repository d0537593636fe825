"""Grids whose last groups are smaller, and sub-groups that wait for each other."""

import itertools
import unittest

import numpy as np
import pyopencl as cl
from numpy.testing import assert_array_equal

QUERIES = """
kernel void ask(global uint *out, local uint *count) {
  if (get_local_linear_id() == 0) *count = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_inc(count);
  barrier(CLK_LOCAL_MEM_FENCE);
  global uint *mine = out + get_global_linear_id() * 25;
  for (int d = 0; d < 3; ++d) {
    *mine++ = get_global_id(d); *mine++ = get_global_size(d); *mine++ = get_global_offset(d);
    *mine++ = get_local_id(d); *mine++ = get_local_size(d); *mine++ = get_enqueued_local_size(d);
    *mine++ = get_group_id(d); *mine++ = get_num_groups(d);
  }
  *mine = *count;
}"""

# Each sub-group waits for the one after it, which on one hart would otherwise never get to run.
RELAY = """
kernel void relay(global uint *out) {
  local atomic_uint turn;
  local uint order[32];
  uint me = get_sub_group_id(), last = get_num_sub_groups() - 1;
  if (get_local_id(0) == 0) atomic_init(&turn, 0);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_sub_group_local_id() == 0) {
    while (atomic_load(&turn) != last - me) ;
    order[me] = last - me + 1;
    atomic_fetch_add(&turn, 1);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] = order[last - me] * 100 + sub_group_reduce_add(1);
}"""


class Grids(unittest.TestCase):
    queue = cl.CommandQueue(cl.create_some_context(interactive=False))

    def run_kernel(self, source, words, size, local_size, *arguments, options="-cl-std=CL3.0", offset=None):
        (kernel,) = cl.Program(self.queue.context, source).build(options).all_kernels()
        result = np.zeros(words, np.uint32)
        out = cl.Buffer(self.queue.context, 0, result.nbytes)
        kernel(self.queue, size, local_size, out, *arguments, global_offset=offset).wait()
        cl.enqueue_copy(self.queue, result, out)
        return result

    def test_every_query_in_every_shape_of_group(self):
        for size, local, offset in (((21, 5, 3), (8, 2, 2), (3, 0, 7)), ((5, 4, 1), (16, 2, 1), (0, 0, 0)),
                                    ((16, 2, 2), (8, 2, 1), (1, 2, 3))):
            expected = []
            for position in itertools.product(*map(range, reversed(size))):
                items = 1
                for at, extent, full, start in zip(reversed(position), size, local, offset):
                    actual = min(full, extent - at // full * full)
                    expected += [start + at, extent, start, at % full, actual, full, at // full, -(-extent // full)]
                    items *= actual
                expected.append(items)
            assert_array_equal(self.run_kernel(QUERIES, len(expected), size, local, cl.LocalMemory(4), offset=offset),
                               expected)

    def test_uniform_programs_refuse_them(self):
        for options in ("-cl-std=CL1.2", "-cl-std=CL3.0 -cl-uniform-work-group-size"):
            with self.assertRaisesRegex(cl.LogicError, "INVALID_WORK_GROUP_SIZE"):
                self.run_kernel("kernel void k(global uint *p) { *p = 1; }", 1, (10,), (4,), options=options)

    def test_sub_groups_make_progress_independently(self):
        expected = [(item // 8 + 1) * 100 + (8 if item < 40 else 4) for item in range(44)] * 2
        assert_array_equal(self.run_kernel(RELAY, 88, (88,), (44,)), expected)


if __name__ == "__main__":
    unittest.main()
