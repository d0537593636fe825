"""The functions of the extensions for integer dot products, float atomics and the kernel clock."""

import unittest

import numpy as np
import pyopencl as cl

queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
random = np.random.default_rng(11)


def run(source, items, *arrays, local_size=None, options=""):
    buffers = [cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=array) for array in arrays]
    cl.Program(queue.context, source).build(options).k(queue, (items,), local_size, *buffers)
    for array, buffer in zip(arrays, buffers):
        cl.enqueue_copy(queue, array, buffer)


class Extensions(unittest.TestCase):
    def test_dot_products(self):
        x, y = random.integers(0, 256, (2, 256, 4), np.uint8)
        x[:3], y[:3] = [[255], [128], [127]], [[255], [128], [128]]
        start = (random.choice([0, 2 ** 31, 2 ** 32], 256) + random.integers(-50000, 50000, 256)).astype(np.uint32)
        for signs, standard in [("uu", "1.2"), ("ss", "3.0"), ("us", "2.0"), ("su", "1.2")]:
            first, second = ({"u": "uchar4", "s": "char4"}[sign] for sign in signs)
            result = "uint" if signs == "uu" else "int"
            out = np.zeros((256, 4), "u4" if signs == "uu" else "i4")
            run(f"""
                #if cl_khr_integer_dot_product && __opencl_c_integer_dot_product_input_4x8bit_packed
                kernel void k(global {result}4 *out, global uint *xs, global uint *ys, global {result} *starts) {{
                  size_t i = get_global_id(0);
                  uint x = xs[i], y = ys[i];
                  out[i] = ({result}4)(dot(as_{first}(x), as_{second}(y)), dot_4x8packed_{signs}_{result}(x, y),
                                       dot_acc_sat(as_{first}(x), as_{second}(y), starts[i]),
                                       dot_acc_sat_4x8packed_{signs}_{result}(x, y, starts[i]));
                }}
                #endif""", 256, out, x, y, start, options="-cl-std=CL" + standard)
            kinds = [{"u": "u1", "s": "i1"}[sign] for sign in signs]
            plain = (x.view(kinds[0]).astype(int) * y.view(kinds[1])).sum(1)
            limited = np.clip(plain + start.view(out.dtype), np.iinfo(out.dtype).min, np.iinfo(out.dtype).max)
            self.assertEqual(out.T.tolist(), [plain.tolist()] * 2 + [limited.tolist()] * 2, signs)

    def test_float_atomics(self):
        for name, bits, dtype in [("float", 32, np.float32), ("double", 64, np.float64)]:
            values = random.integers(-1000, 1000, 512).astype(dtype) / 4  # so that any order gives the same sum
            totals, groups = np.zeros(4, dtype), np.zeros((8, 2), dtype)
            run(f"""
                #if cl_ext_float_atomics && __opencl_c_ext_fp{bits}_global_atomic_add && \\
                    __opencl_c_ext_fp{bits}_local_atomic_min_max
                kernel void k(global atomic_{name} *totals, global {name}2 *groups, global {name} *values) {{
                  local atomic_{name} sum, least;
                  if (get_local_id(0) == 0)
                    atomic_init(&sum, 0), atomic_init(&least, INFINITY);
                  barrier(CLK_LOCAL_MEM_FENCE);
                  {name} value = values[get_global_id(0)];
                  atomic_fetch_add(&totals[0], value);
                  atomic_fetch_sub_explicit(&totals[1], value, memory_order_relaxed);
                  atomic_fetch_min(&totals[2], value);
                  atomic_fetch_max_explicit(&totals[3], value, memory_order_relaxed, memory_scope_device);
                  atomic_fetch_add_explicit(&sum, value, memory_order_relaxed, memory_scope_work_group);
                  atomic_fetch_min(&least, value);
                  barrier(CLK_LOCAL_MEM_FENCE);
                  if (get_local_id(0) == 0)
                    groups[get_group_id(0)] = ({name}2)(atomic_load(&sum), atomic_load(&least));
                }}
                #endif""", 512, totals, groups, values, local_size=(64,), options="-cl-std=CL3.0")
            self.assertEqual(totals.tolist(), [values.sum(), -values.sum(), values.min(), values.max()])
            rows = values.reshape(8, 64)
            self.assertEqual(groups.T.tolist(), [rows.sum(1).tolist(), rows.min(1).tolist()])

    def test_each_clock_advances(self):
        for scope in ["device", "work_group", "sub_group"]:
            times = np.zeros(3, np.uint64)
            run(f"""
                #if cl_khr_kernel_clock && __opencl_c_kernel_clock_scope_{scope}
                kernel void k(volatile global ulong *times) {{
                  times[0] = clock_read_{scope}();
                  for (int i = 0; i < 100000; ++i)
                    times[1] = i;
                  uint2 halves = clock_read_hilo_{scope}();
                  times[1] = upsample(halves.hi, halves.lo);
                  times[2] = clock_read_{scope}();
                }}
                #endif""", 1, times)
            self.assertTrue(times[0] < times[1] <= times[2], (scope, times))


if __name__ == "__main__":
    unittest.main()
