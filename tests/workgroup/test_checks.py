"""The reports of `rvx run --check`, and the faults that ordinary code must have. Run with RVX_CHECK=1 or without."""

import os
import tempfile
import unittest

import numpy as np
import pyopencl as cl

from launching import program, queue

CHECKING = os.environ.get("RVX_CHECK") == "1"


def buffer(words, flags=0):
    return cl.Buffer(queue().context, flags | cl.mem_flags.COPY_HOST_PTR, hostbuf=np.zeros(words, np.int32))


def report_of(source, items, *arguments):
    """What a launch of one work-group writes to stderr."""
    kernel = cl.Kernel(program(source), "test")
    arguments = [np.int32(each) if isinstance(each, int) else each for each in arguments]
    with tempfile.TemporaryFile() as log:
        saved = os.dup(2)
        os.dup2(log.fileno(), 2)
        try:
            event = kernel(queue(), items, items, *arguments)
            queue().finish()
        finally:
            os.dup2(saved, 2)
            os.close(saved)
        log.seek(0)
        report = log.read().decode()
    assert bool(report) == (event.command_execution_status < 0), report
    return report


class Reports(unittest.TestCase):
    def expect(self, source, items, good, bad, text):
        """The arguments `good` give no report, and `bad` give one for the line that ends in a comment."""
        self.assertEqual(report_of(source, items, *good), "")
        line = 1 + source[:source.index("// here")].count("\n")
        report = report_of(source, items, *bad)
        self.assertIn(f":{line}, in work-group", report)
        self.assertIn(text, report)


@unittest.skipUnless(CHECKING, "needs RVX_CHECK=1")
class Checks(Reports):
    def test_one_element_past_a_buffer_or_sub_buffer(self):
        source = """kernel void test(int n, global int *out) {
          out[get_local_id(1) * 4 + get_local_id(0) + n] = 1; // here
        }"""
        out = buffer(8)
        self.expect(source, (4, 2), (0, out), (1, out),
                    "work-item (3, 1, 0) writes 4 bytes, 0 bytes past the end of argument 1, `out`, 32 bytes")
        part = buffer(256)[128:160]
        self.expect(source, (4, 2), (0, part), (-2, part), "(0, 0, 0) writes 4 bytes, 8 bytes before the start")

    def test_local_variable_and_argument(self):
        source = """kernel void test(global int *out, local int *given, int n, int which) {
          local int first[4], second[4];
          local int *tile = which == 0 ? first : which == 1 ? second : given;
          for (int k = 0; k < n; ++k)
            *tile++ = k; // here
        }"""
        for which, name in enumerate(["local variable `first`", "local variable `second`", "argument 1, `given`"]):
            start = buffer(1), cl.LocalMemory(16)
            self.expect(source, (1,), (*start, 4, which), (*start, 5, which), f"past the end of {name}, 16 bytes")

    def test_constant_variable(self):
        source = """constant int primes[3] = {2, 3, 5};
        kernel void test(global int *out, int n) {
          *out = primes[n]; // here
        }"""
        self.expect(source, (1,), (buffer(1), 2), (buffer(1), 3),
                    "reads 4 bytes, 0 bytes past the end of constant variable `primes`")

    def test_built_ins_and_struct_copies_report_the_line_of_their_use(self):
        for statement in ("atomic_inc(p + n)", "vstore3((int3)n, 0, p + n - 2)",
                          "*(global Big *)(p + n - 39) = *(global Big *)q"):
            source = f"""typedef struct {{ int cell[40]; }} Big;
            void work(global int *p, global int *q, int n) {{
              {statement}; // here
            }}
            kernel void test(global int *p, global int *q, int n) {{ work(p, q, n); }}"""
            buffers = buffer(64), buffer(64)
            self.expect(source, (1,), (*buffers, 63), (*buffers, 64), "end of argument 0, `p`")

    def test_pointer_loaded_from_shared_memory(self):
        source = """kernel void test(global ulong *links, int n) {
          int own[2] = {0, 0};
          local int shared[2];
          int *volatile any[3] = {own, shared, (global int *)links[0]};
          any[0][n % 2] = any[1][n % 2] = 1;
          any[2][n] = 1; // here
        }"""
        links, target = (cl.fsvm_empty(queue().context, 5, kind) for kind in (np.uint64, np.int32))
        links[0] = target.ctypes.data
        self.expect(source, (1,), (cl.SVM(links), 4), (cl.SVM(links), 5),
                    "0 bytes past the end of an allocation, 20 bytes")

    def test_read_just_past_the_end(self):
        source = """kernel void test(global int *p, int n) {
          p[0] = p[n]; // here
        }"""
        self.expect(source, (1,), (buffer(1024), 1023), (buffer(1024), 1024), "reads 4 bytes, 0 bytes past the end")

    def test_writes_to_read_only_memory(self):
        flags = cl.svm_mem_flags
        shared = cl.SVM(cl.svm_empty(queue().context, flags.READ_ONLY, 64, np.int32))
        part = buffer(256).get_sub_region(256, 256, cl.mem_flags.READ_ONLY)
        targets = [buffer(64, cl.mem_flags.READ_ONLY), part, shared]
        for statement in ("p[1] = q[0]", "atomic_inc(p + 1)", "*(global Big *)(p + 1) = *(global Big *)q",
                          "async_work_group_copy(p + 1, tile, 4, 0)", "*(global int *)((ulong)p + 4 + q[0]) = 1"):
            source = f"""typedef struct {{ int cell[40]; }} Big;
            kernel void test(global int *p, global int *q, local int *tile) {{
              q[1] = p[0];
              {statement}; // here
            }}"""
            rest = buffer(64), cl.LocalMemory(16)
            for target in targets:
                self.expect(source, (1,), (buffer(64), *rest), (target, *rest), "256 bytes, which is read-only")

    def test_misaligned_accesses(self):
        for statement, bad, alignment in (("*(global int *)(p + n) = 1", 2, 4), ("*p = *(global short *)(p + n)", 1, 2),
                                          ("*(global float4 *)(p + n) = 1", 8, 16),
                                          ("vstore4((int4)1, 0, (global int *)(p + n))", 2, 4),
                                          ("*(local long *)(tile + n) = 1", 4, 8),
                                          ("*(global Big *)p = *(global Big *)(p + 160 + n)", 1, 4)):
            source = f"""typedef struct {{ int cell[40]; }} Big;
            kernel void test(global char *p, local char *tile, int n) {{
              {statement}; // here
            }}"""
            memory = buffer(128), cl.LocalMemory(64)
            self.expect(source, (1,), (*memory, alignment), (*memory, bad),
                        f"misaligned, since the access needs a multiple of {alignment}")

    def test_no_false_report_of_misalignment(self):
        source = """typedef struct __attribute__((packed)) { char tag; long value; float4 row; } Packed;
        kernel void test(global char *p, int n) {
          global Packed *packed = (global Packed *)(p + n);
          packed[1].value = packed[0].value + 1;
          packed[2].row.y = packed[1].row.x;
          Packed own = packed[2];
          packed[3] = own;
          vstore16(vload16(0, p + n), 1, p + n);
          vstore3(vload3(1, (global float *)p + n), 0, (global float *)p + n);
          vstore_half8(vload_half8(0, (global half *)p + n), 1, (global half *)p + n);
          __builtin_memcpy(p + n, p + 65, 8);
        }"""
        self.assertEqual(report_of(source, (1,), buffer(64), 1), "")

    def test_local_overrun_through_a_pointer_of_unknown_origin(self):
        source = """kernel void test(local int *tile, int n) {
          int *volatile any = tile;
          any[n] = 1; // here
        }"""
        tile = cl.LocalMemory(16)
        self.expect(source, (1,), (tile, 3), (tile, 5), " 4 bytes past the end of argument 0, `tile`")
        self.expect(source, (1,), (tile, 0), (tile, -2), " 8 bytes before the start of the core's local memory")

    def test_barrier_that_some_work_items_miss(self):
        for call in ("", "out[l] = sub_group_reduce_add(l);"):
            source = f"""kernel void test(global int *out, int low, int high) {{
              int l = get_local_id(0); {call}
              if (l >= low && l < high)
                barrier(CLK_LOCAL_MEM_FENCE); // here
            }}"""
            out = buffer(16)
            self.expect(source, (16,), (out, 0, 16), (out, 0, 13), "a barrier that work-item (13, 0, 0) does not reach")
            self.expect(source, (16,), (out, 0, 0), (out, 8, 16),
                        "work-item (8, 0, 0) waits at a barrier that work-item (0, 0, 0) does not reach")

    def test_different_barriers(self):
        source = """kernel void test(int n) {
          if (get_local_id(0) < n)
            barrier(CLK_LOCAL_MEM_FENCE);
          else
            barrier(CLK_LOCAL_MEM_FENCE); // here
        }"""
        self.expect(source, (4,), (4,), (3,), "work-item (3, 0, 0) waits at a barrier")

    def test_no_false_report_from_printf_images_or_program_variables(self):
        source = """global int calls[2];
        kernel void test(global float *out, read_only image2d_t image) {
          ++calls[1];
          *out = read_imagef(image, (int2)(1, 1)).x + sin(1e30f + *out);
          printf("%s", "");
        }"""
        kind = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.UNORM_INT8)
        self.assertEqual(report_of(source, (1,), buffer(1), cl.Image(queue().context, 0, kind, (2, 2))), "")


@unittest.skipIf(CHECKING, "is about unchecked code")
class Faults(Reports):
    def test_load_that_is_hoisted_out_of_the_loops_keeps_its_line(self):
        source = """kernel void test(global int *restrict out, global const int *restrict in, int n) {
          int i = get_global_id(0);
          int same = in[n]; // here
          out[i] = same + i;
        }"""
        buffers = buffer(256), buffer(1)
        self.expect(source, (256,), (*buffers, 0), (*buffers, 1 << 30), "invalid read")

    def test_local_overrun(self):
        source = """kernel void test(global int *out, int n) {
          volatile local int tile[4];
          tile[n] = *out; // here
        }"""
        words, out = queue().device.local_mem_size // 4, buffer(1)
        self.expect(source, (1,), (out, 3), (out, words + 2), " 8 bytes past the end of the core's local memory")
        self.expect(source, (1,), (out, 0), (out, -1), " 4 bytes before the start of the core's local memory")

    def test_just_past_the_end_a_read_gives_zero_and_a_write_faults(self):
        source = """kernel void test(global int *p, int from, int to) {
          p[to] = p[from] + 1; // here
        }"""
        values = np.full(1024, 7, np.int32)
        full = cl.Buffer(queue().context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
        self.expect(source, (1,), (full, 1024, 0), (full, 0, 1024), "invalid write")
        cl.enqueue_copy(queue(), values, full)
        self.assertEqual(values[0], 1)

    def test_trap_and_null_pointer(self):
        for statement, text in (("__builtin_trap()", "failed"), ("*(global int *)0 = 1", "null pointer")):
            source = f"""kernel void test(int n) {{
              if (n)
                {statement}; // here
            }}"""
            self.expect(source, (1,), (0,), (1,), text)

    def test_recursion_with_large_frames_hits_the_guard(self):
        source = """int descend(int depth) { volatile int far[300000];
          far[depth % 2] = depth; return depth ? descend(depth - 1) / 2 + far[depth % 2] : 0; }
        kernel void test(global int *out, int depth) { *out = descend(depth); }"""
        self.assertEqual(report_of(source, (1,), buffer(1), 3), "")
        self.assertIn("stack overflow", report_of(source, (1,), buffer(1), 1000))


if __name__ == "__main__":
    unittest.main()
