"""`rvx prof`: cycles for kernels and for lines, and each line's text wherever the source came from."""

import unittest

from profiling import TestCase

LOOP_LINE = "  for (int i = 0; i < n; ++i) x = x * x + (x >> 3) + i;"


def texts(kernel):
    return {(line["file"], line["line"], line.get("text")) for line in kernel["lines"]}


class Prof(TestCase):
    def test_cycles_of_kernels_and_lines(self):
        program = """
            queue = open_queue()
            program = build(queue, LOOP + "kernel void copy(global int *p) { p[get_global_id(0)] += 1; }")
            program.loop(queue, (2048,), (128,), upload(queue, np.zeros(2048, np.int32)), np.int32(100))
            program.copy(queue, (65536,), (4096,), upload(queue, np.zeros(65536, np.int32)))
            queue.finish()
        """
        profile = self.profile(program, "--assembly", "--set", "memory_bandwidth=2 GB/s", RVX_DEVICE=self.device(cores=1))
        device, = profile.stored["devices"]
        self.assertIn("timing model", profile.stored["notice"])
        self.assertRegex(profile.report, "timing model.*\n.*--set memory_bandwidth=2 GB/s: 1 hart .* 2.00 GB/s")
        for kernel in profile.kernels:
            self.assertLessEqual(kernel["compute_cycles"], kernel["cycles"])
            self.assertAlmostEqual(kernel["modelled_nanoseconds"], kernel["cycles"] * 1e9 / device["clock_hz"])
            self.assertEqual(sum(kernel["cycles_by_bound"].values()), kernel["cycles"])
            self.assertEqual(len(kernel["cache_misses"]), device["cache_levels"])
            self.assertTrue(0.8 < sum(line["cycles"] for line in kernel["lines"]) / kernel["cycles"] <= 1, kernel)
            self.assertRegex(profile.report, rf"{kernel['name']} +1 +{kernel['cycles']} +{kernel['compute_cycles']} "
                                             rf".* {kernel['slots']} .* {kernel['bound']}\n")
        copy, loop = sorted(profile.kernels, key=lambda kernel: kernel["name"])
        self.assertEqual(copy["bound"], "memory")
        self.assertGreaterEqual(copy["cache_misses"][0], 65536 * 4 // 64)
        self.assertIn(loop["bound"], ("vector pipe", "latency"))
        self.assertEqual((loop["lines"][0]["line"], loop["lines"][0]["text"]), (3, LOOP_LINE))
        self.assertIn(f"% of cycles at program.cl:3  {LOOP_LINE.strip()}\n", profile.report)
        in_line = [each for each in loop["assembly"][0]["instructions"] if each.get("line") == 3]
        self.assertAlmostEqual(sum(each["cycles"] for each in in_line), loop["lines"][0]["cycles"], delta=1)
        self.assertIn("vsra.vi", [each["text"].split()[0] for each in in_line])

        # Harts work side by side, so a line's cycles fall with the kernel's while its slots stay.
        shared, = (kernel for kernel in self.profile(program, RVX_DEVICE=self.device(cores=4)).kernels
                   if kernel["name"] == "loop")
        self.assertLess(shared["cycles"], loop["cycles"] / 3)
        self.assertTrue(0.8 < shared["lines"][0]["cycles"] / shared["cycles"] <= 1, shared)
        self.assertEqual(shared["lines"][0]["slots"], loop["lines"][0]["slots"])

    def test_compile_time_until_the_kernel_is_in_the_cache(self):
        program = """
            queue = open_queue()
            build(queue, "kernel void k(global int *p) { *p = 1; }").k(queue, (1,), (1,), upload(queue, np.zeros(1)))
            queue.finish()
        """
        cache = str(self.folder())
        first, second = (self.profile(program, POCL_CACHE_DIR=cache) for _ in range(2))
        self.assertGreater(first.kernels[0]["compile_seconds"], 0)
        self.assertRegex(first.report, r"compile time: \d+\.\d\d s")
        self.assertEqual(second.kernels[0]["compile_seconds"], 0)
        self.assertIn("compile time: none, as it was in the cache", second.report)

    def test_namesakes_get_a_row_each_and_so_do_labels(self):
        profile = self.profile("""
            queue = open_queue()
            buffer = upload(queue, np.zeros(1024, np.int32))
            for step, local in (("+ i", 64), ("- i", 64), ("+ i", 128)):
                build(queue, LOOP.replace("+ i;", step + ";")).loop(queue, (1024,), (local,), buffer, np.int32(9))
            kernel = build(queue, LOOP).loop
            for label, rounds in 3 * [("none", 0), ("many", 50)]:
                set_label(kernel, label)
                kernel(queue, (1024,), (64,), buffer, np.int32(rounds))
            queue.finish()
        """)
        rows = {(kernel["name"], kernel["number"]): kernel for kernel in profile.kernels}
        self.assertEqual({row: kernel["launches"] for row, kernel in rows.items()},
                         {("loop", 1): 2, ("loop", 2): 1, ("none", 1): 3, ("many", 1): 3})
        self.assertNotEqual(rows["loop", 1]["id"], rows["loop", 2]["id"])
        self.assertEqual(rows["loop", 1]["lines"][0]["text"], LOOP_LINE)
        self.assertEqual(rows["loop", 2]["lines"][0]["text"], LOOP_LINE.replace("+ i;", "- i;"))
        self.assertRegex(profile.report, r"loop #1 +2 .*\n(.*\n)*loop #2 +1 ")
        in_loop = {label: sum(line["slots"] for line in rows[label, 1]["lines"] if line["line"] == 3)
                   for label in ("none", "many")}
        self.assertLess(50 * in_loop["none"], in_loop["many"])

    def test_text_of_linked_units_headers_and_renumbered_lines(self):
        kernel, = self.profile("""
            queue = open_queue()
            def unit(text):
                return cl.Program(queue.context, text)
            main = unit('\\ufeff#include "h.h"\\r\\nint other(int x); kernel void k(global int *p) { *p = p[1] / p[2];\\r'
                        '#line 500 "made.py"\\n  p[3] = other(p[4]) + half_of(p + 5); // é\\n}')
            header = unit("\\n\\nstatic int half_of(global int *p) { return *p / p[1]; }")
            library = unit("\\nint other(int x) { return 1000 / x; }")
            program = cl.link_program(queue.context, [main.compile(headers=[("h.h", header)]), library.compile()])
            program.k(queue, (1,), None, upload(queue, np.ones(8, np.int32))).wait()
        """, POCL_KERNEL_CACHE="0").kernels
        self.assertLessEqual({("program.cl", 2, "int other(int x); kernel void k(global int *p) { *p = p[1] / p[2];"),
                              ("program.cl", 2, "int other(int x) { return 1000 / x; }"),
                              ("made.py", 500, "  p[3] = other(p[4]) + half_of(p + 5); // é"),
                              ("h.h", 3, "static int half_of(global int *p) { return *p / p[1]; }")}, texts(kernel))

    def test_text_of_lines_whose_numbers_a_prelude_has_used(self):
        kernel, = self.profile("""
            queue = open_queue()
            source = "#define A 3\\nint f(int x) { return 9 / x; }\\n#line 1\\n"
            source += "kernel void k(global int *p) { p[0] /= p[A];\\np[1] = f(p[2]); }"
            build(queue, source).k(queue, (1,), None, upload(queue, np.ones(4, np.int32))).wait()
        """).kernels
        self.assertLessEqual({("program.cl", 1, "kernel void k(global int *p) { p[0] /= p[A];"),
                              ("program.cl", 2, "int f(int x) { return 9 / x; } /* or */ p[1] = f(p[2]); }")},
                             texts(kernel))

    def test_text_of_a_fused_kernel(self):
        first, second = "  p[get_global_id(0)] /= 3;", "  p[get_global_id(0)] *= p[get_global_id(0)];"
        kernel, = self.profile(f"""
            queue = open_queue()
            buffer = upload(queue, np.zeros(1024, np.int32))
            kernels = [build(queue, "kernel void k(global int *p) {{\\n" + line + "\\n}}").k
                       for line in ({first!r}, {second!r})]
            for kernel in kernels:
                kernel(queue, (1024,), (64,), buffer)
            queue.finish()
        """, RVX_FUSION="always").kernels
        self.assertEqual(kernel["name"], "k+k")
        self.assertLessEqual({("program.cl", 2, first), ("program.cl", 2, second)}, texts(kernel))

    def test_text_from_the_cache_and_none_in_a_binary(self):
        folder = self.folder()
        binary, cache = folder / "program.bin", str(folder / "cache")
        launch = "program.loop(queue, (64,), (64,), upload(queue, np.zeros(64, np.int32)), np.int32(50)).wait()\n"
        from_source = ("queue = open_queue(); program = build(queue, LOOP)\n"
                       f"open({str(binary)!r}, 'wb').write(program.binaries[0])\n" + launch)
        from_binary = (f"queue = open_queue(); binary = open({str(binary)!r}, 'rb').read()\n"
                       "program = cl.Program(queue.context, [queue.device], [binary]).build()\n" + launch)
        compiled, cached, loaded = (self.profile(code, POCL_CACHE_DIR=cache).kernels[0]
                                    for code in (from_source, from_source, from_binary))
        self.assertEqual(compiled["lines"][0]["text"], LOOP_LINE)
        for kernel in (cached, loaded):
            self.assertEqual((kernel["id"], kernel["lines"]), (compiled["id"], compiled["lines"]))

        elsewhere = self.profile(from_binary, POCL_KERNEL_CACHE="0").kernels[0]
        self.assertEqual(elsewhere["lines"], [{key: value for key, value in line.items() if key != "text"}
                                              for line in compiled["lines"]])


if __name__ == "__main__":
    unittest.main()
