"""Code that is compiled for a launch's arguments, or for a padded grid: it is right, it is used, and there is little."""

import os
import re
import sys
import unittest
from pathlib import Path

from rvx_testing import RVX, TestCase

SEEDS = int(os.environ.get("RVX_TEST_SAMPLES", 3))


class Specialize(TestCase):
    def loaded(self, code, **environment):
        """For each variant that the program loads, what the log says after its name."""
        return re.findall(r"loaded kernel `\w+` for (.*)", self.python(code, RVX_LOG="info", **environment).stderr)


class Arguments(Specialize):
    def test_random_launches(self):
        script = [sys.executable, "-B", Path(__file__).with_name("random_launches.py")]
        log = self.succeed([*script, 0, SEEDS], RVX_LOG="info", RVX_FUSION="off").stderr
        self.assertIn("`a` disjoint, `b` disjoint, `c` disjoint", log)
        self.succeed([*script, 1000, SEEDS // 2], RVX_FUSION="always")
        self.succeed([RVX, "run", "--verify", "--error-exitcode", 9, "--", *script, 2000, SEEDS // 2])

    def test_only_what_gains_is_assumed(self):
        code = """
            queue = open_queue()
            kernel = build(queue, '''
                int team_of(int id, int width) { return id / width; }
                kernel void k(global int *out, global int *in, int width, int stride, int count, int offset) {
                  int id = get_global_id(0);
                  if (id < count)
                    out[id] = in[id * stride + offset] + team_of(id, width);
                }''').k
            out, source = upload(queue, np.zeros(64, np.int32)), upload(queue, np.arange(2000, dtype=np.int32))
            for stride, count, offset in (3, 9, 1), (3, 64, 2), (20, 64, 3), (21, 64, 4):
                kernel(queue, (64,), (64,), out, source, *np.int32([24, stride, count, offset]))
                ids = np.arange(count)
                assert (download(queue, out)[:count] == ids * stride + offset + ids // 24).all()
        """
        assumed = [text.partition(":")[0].partition(", ")[2] for text in self.loaded(code)]
        always = "`out` disjoint, `in` disjoint, `width` = 24"
        self.assertEqual(assumed, [always + ", `stride` = 3", always])
        self.assertRegex("".join(self.loaded(code, RVX_SPECIALIZE="0")), "^a local size of 64 x 1 x 1: [^`]*$")

    def test_filters_of_each_size(self):
        loaded = self.loaded("""
            queue, rng = open_queue(), np.random.default_rng(1)
            source = '''kernel void k(global int *out, global const int *in, int radius) {
                int x = get_global_id(0), y = get_global_id(1), sum = 0;
                for (int r = -radius; r <= radius; ++r)
                  for (int c = -radius; c <= radius; ++c)
                    sum += (3 * r + c) * in[clamp(y + r, 0, 7) * 48 + 8 + x + c];
                out[y * 32 + x] = sum; }'''
            grid, out = rng.integers(0, 99, (8, 48), np.int32), upload(queue, np.zeros(256, np.int32))
            for radius in range(4):
                build(queue, source).k(queue, (32, 8), (32, 8), out, upload(queue, grid), np.int32(radius))
                taps = range(-radius, radius + 1)
                rows = {r: grid[np.clip(np.arange(8) + r, 0, 7)] for r in taps}
                wanted = sum((3 * r + c) * rows[r][:, 8 + c:40 + c] for r in taps for c in taps)
                assert (download(queue, out) == wanted.ravel()).all(), radius
        """)
        self.assertRegex(loaded[2], "`radius` = 2: .* rows along y")

    def test_a_pointer_to_the_end_of_an_allocation_overlaps_it(self):
        loaded = self.loaded("""
            import ctypes
            queue = open_queue()
            kernel = build(queue, '''kernel void k(global int *first, global int *end, int n) {
                                       for (int i = 0; i < n; ++i) { first[1023] += 1; end[-1] *= 2; } }''').k
            words, following = (cl.fsvm_empty(queue.context, 1024, np.int32) for _ in range(2))
            words[:] = 0
            end = np.ctypeslib.as_array((ctypes.c_int * 1).from_address(words.ctypes.data + words.nbytes))
            kernel(queue, (1,), None, cl.SVM(words), cl.SVM(end), np.int32(20)).wait()
            assert words[-1] == 2**21 - 2
        """)
        self.assertEqual([text for text in loaded if "disjoint" in text], [])


class Images(Specialize):
    def test_many_reads_of_changing_formats(self):
        """Past the first few formats the reads are calls of code for any format."""
        loaded = self.loaded("""
            queue = open_queue()
            reads = " + ".join(f"read_imageui(image, sampler, at + (int2)({i % 4}, {i // 4})).x" for i in range(20))
            kernel = build(queue, f'''kernel void k(read_only image2d_t image, sampler_t sampler, global uint *out) {{
                                        int2 at = (int2)(get_global_id(0), get_global_id(1));
                                        out[at.y * 32 + at.x] = {reads}; }}''').k
            out, rng = upload(queue, np.zeros(4 * 32, np.uint32)), np.random.default_rng(1)
            for order, channels in (cl.channel_order.R, 1), (cl.channel_order.RGBA, 4):
                for bits in 8, 16, 32:
                    pixels = rng.integers(0, 250, (4, 32, channels), f"uint{bits}")
                    image = cl.Image(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=pixels, shape=(32, 4),
                                     format=cl.ImageFormat(order, getattr(cl.channel_type, f"UNSIGNED_INT{bits}")))
                    for mode, border in ("CLAMP", "constant"), ("CLAMP_TO_EDGE", "edge"):
                        sampler = cl.Sampler(queue.context, False, getattr(cl.addressing_mode, mode),
                                             cl.filter_mode.NEAREST)
                        kernel(queue, (32, 4), (32, 1), image, sampler, out)
                        padded = np.pad(pixels[..., 0].astype(int), (0, 4), border)
                        wanted = sum(padded[y:y + 4, x:x + 32] for y in range(5) for x in range(4))
                        assert (download(queue, out) == wanted.ravel()).all(), (order, bits, mode)
        """)
        self.assertEqual(["`image` as bound, `sampler` as bound" in text for text in loaded], [True] * 8 + [False])
        self.assertNotIn("lane by lane", "".join(loaded[:8]))


class Padding(Specialize):
    def test_small_sizes_share_variants_and_a_prime_gets_lanes(self):
        loaded = self.loaded("""
            queue = open_queue()
            kernel = build(queue, "kernel void k(global int *p) { p[get_global_id(0)] += 1; }").k
            counts, sizes = upload(queue, np.zeros(10010, np.int32)), [*range(1, 65), 10007]
            for size in sizes:
                kernel(queue, (size,), None, counts).wait()
            assert (download(queue, counts) == sum(np.arange(10010) < size for size in sizes)).all()
        """)
        self.assertLessEqual(len(loaded), 14)
        self.assertRegex(loaded[-1], r": \d+ lanes along x")

    def test_random_ranges(self):
        self.python(f"""
            queue, rng = open_queue(), np.random.default_rng(1)
            kernel = build(queue, '''kernel void k(global int4 *seen, int n) {{
                int table[5] = {{n, 1, 2, 3, 4}}, id[3];
                for (int d = 0; d < 3; ++d)
                  id[d] = get_global_id(d) - get_global_offset(d);
                int width = get_global_size(0), height = get_global_size(1), depth = get_global_size(2);
                int linear = (id[2] * height + id[1]) * width + id[0];
                seen[linear] += (int4)(table[id[0] % 5], get_global_id(1), width, depth);
              }}''').k
            for _ in range({4 * SEEDS}):
                dimensions = rng.integers(1, 4)
                size = [int(rng.choice([3, 7, 37, 101, 257, 4099][:8 - 2 * dimensions + 1])) for _ in range(dimensions)]
                offset = [int(each) for each in rng.integers(0, 9, dimensions) * rng.integers(0, 2)]
                seen = upload(queue, np.zeros((2 * np.prod(size), 4), np.int32))
                kernel(queue, size, None, seen, np.int32(77), global_offset=offset)
                (width, height, depth), first_y = (size + [1, 1])[:3], (offset + [0])[1]
                _, y, x = np.indices((depth, height, width)).reshape(3, -1)
                wanted = np.stack([np.where(x % 5, x % 5, 77), y + first_y, 0 * x + width, 0 * x + depth], 1)
                assert (download(queue, seen).reshape(2, -1, 4) == [wanted, 0 * wanted]).all(), (size, offset)
        """)

    def test_groups_of_one_that_ask_for_their_core_are_not_padded(self):
        self.python("""
            queue = open_queue()
            counts = upload(queue, np.zeros(4096, np.int32))
            source = "kernel void k(global int *p) { p[get_cluster_id() * 64 + get_core_id()] += 1; }"
            build(queue, source).k(queue, (8191,), (1,), counts)
            assert download(queue, counts).sum() == 8191
        """)

    def test_groups_of_one_keep_their_harts_state_to_themselves(self):
        folder = self.folder()
        (folder / "state.c").write_text("""
            void keep(unsigned value) { __asm__ volatile("csrw 0x800, %0" ::"r"(value)); }
            unsigned kept(void) { unsigned value; __asm__ volatile("csrr %0, 0x800" : "=r"(value)); return value; }""")
        (folder / "part.toml").write_text("""
            version = 1
            isa = "rv64gcv"
            builtins = ["state.c"]
            csr = [{number = 0x800, value = 0, writable = true}]""")
        self.python("""
            queue = open_queue()
            kernel = build(queue, "kernel void k(global uint *p, global float *f) { uint i = get_global_id(0);"
                                  "keep(i); f[i] = sin(f[i]) * exp(f[i]); p[i] = kept(); }").k
            for size in 4096, 8191:
                seen = upload(queue, np.zeros(size, np.uint32))
                kernel(queue, (size,), (1,), seen, upload(queue, np.ones(size, np.float32)))
                assert (download(queue, seen) == np.arange(size)).all(), size
        """, RVX_DEVICE=str(folder / "part.toml"))

    def test_a_kernel_that_sees_its_group_is_not_padded(self):
        self.python("""
            queue = open_queue()
            items = upload(queue, np.zeros(4099, np.int32))
            source = "kernel void k(global int *p) { p[get_global_id(0)] = get_local_size(0) * get_num_groups(0); }"
            build(queue, source).k(queue, (4099,), None, items)
            assert (download(queue, items) == 4099).all()
        """)


class Regrouping(Specialize):
    def local_sizes(self, code, **environment):
        """On a device of eight harts."""
        return [re.match(r"a local size of (\d+ x \d+) ", text)[1]
                for text in self.loaded(code, RVX_DEVICE="spacemit-x60", RVX_FUSION="off", **environment)]

    def test_only_where_the_kernel_cannot_tell(self):
        code = """
            queue = open_queue()
            for body, size, local in [
                    ("p[x] = x;", (1 << 16,), (64,)), ("p[x] = x;", (256,), (256,)),
                    ("p[y * 256 + x] = y * 256 + x;", (256, 256), (16, 16)),
                    ("p[x * n + y] = x * n + y;", (256, 256), (16, 16)),
                    ("p[x] = get_group_id(0) * 64 + x % 64;", (1 << 16,), (64,)),
                    ("p[x] = x; atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_release, "
                     "memory_scope_work_group);", (256,), (256,)),
                    ("p[x] = x + (get_core_id() >> 9);", (256,), (256,)), ("atomic_xchg(p + x, x);", (256,), (256,)),
                    ("p[x] = x;", (4096,), (1,))]:
                source = "kernel void k(global int *p, int n) { int x = get_global_id(0), y = get_global_id(1); %s }"
                out = upload(queue, np.zeros(np.prod(size), np.int32))
                cl.Program(queue.context, source % body).build("-cl-std=CL3.0").k(queue, size, local, out, np.int32(256))
                assert (download(queue, out) == np.arange(np.prod(size))).all(), body
        """
        self.assertEqual(self.local_sizes(code),
                         ["1024 x 1", "32 x 1", "64 x 16", "16 x 16", "64 x 1", *["256 x 1"] * 3, "1 x 1"])
        self.assertEqual(self.local_sizes(code, RVX_SPECIALIZE="0")[:3], ["64 x 1", "256 x 1", "16 x 16"])

    def test_a_shrinking_grid_gets_few_variants(self):
        sizes = self.local_sizes("""
            queue = open_queue()
            kernel = build(queue, "kernel void k(global int *p) { p[get_global_id(0)] += 1; }").k
            counts, sizes = upload(queue, np.zeros(1 << 19, np.int32)), [64 * int(8191 * 0.8 ** n) for n in range(40)]
            for size in sizes:
                kernel(queue, (size,), (64,), counts)
            assert (download(queue, counts) == sum(np.arange(1 << 19) < size for size in sizes)).all()
        """)
        self.assertLessEqual(len(sizes), 7)

    def test_a_fault_names_the_groups_of_the_application(self):
        for size, local, groups in [(1 << 16, 64, r"\(16, 0, 0\) or one up to \(31, 0, 0\)"),
                                    (2048, 1024, r"\(1, 0, 0\)")]:
            report = self.python(f"""
                queue = open_queue()
                source = "kernel void k(global int *p) {{ if (get_global_id(0) == 1500) p[1L << 34] = 1; }}"
                kernel = build(queue, source).k
                try:
                    kernel(queue, ({size},), ({local},), upload(queue, np.zeros(4, np.int32))).wait()
                except cl.Error:
                    pass
            """, RVX_DEVICE="spacemit-x60").stderr
            self.assertRegex(report, f"in work-group {groups} on cluster")


if __name__ == "__main__":
    unittest.main()
