"""What the vectoriser promises, on the device. Each kernel must also really run in lanes, unless it is meant not to."""

import json
import textwrap
import unittest

from rvx_testing import RVX, TestCase, python_command

HELPERS = """
queue = open_queue()
def launch(source, size, local, *arguments, options=''):
    bound = [upload(queue, each) if isinstance(each, np.ndarray) else each for each in arguments]
    cl.Program(queue.context, source).build(options).all_kernels()[0](queue, (size,), (local,), *bound)
    return download(queue, bound[0], arguments[0].dtype)
rng = np.random.default_rng(1)
"""


class Profiled(TestCase):
    def profile(self, code, **environment):
        report = self.folder() / "profile.json"
        command = python_command(HELPERS + textwrap.dedent(code))
        result = self.succeed([RVX, "prof", "--json", report, "--", *command], RVX_FUSION="off", **environment)
        return {kernel["name"]: kernel for kernel in json.loads(report.read_text())["kernels"]}, result.stdout

    def in_lanes(self, code, **environment):
        kernels, output = self.profile(code, **environment)
        self.assertTrue(kernels)
        for kernel in kernels.values():
            self.assertGreater(kernel["lanes"], 1, (kernel["name"], kernel["remarks"]))
        return output


class Lanes(Profiled):
    def test_inactive_lanes_touch_nothing(self):
        self.in_lanes("""
            index = np.where(rng.random(256) < 0.5, rng.integers(0, 256, 256), 1 << 29).astype(np.int32)
            out = launch('''kernel void wild(global int *out, global int *index, global int *null, int never) {
              int i = get_global_id(0), j = index[i];
              if (j < 256) out[i] = index[j] + 1000 / (j + 1);
              if (j < 0) out[j] = *null / never;
            }''', 256, 64, np.zeros(256, np.int32), index, None, np.int32(0))
            assert (out == np.where(index < 256, index[index % 256] + 1000 // (index + 1), 0)).all()

            # The buffers end at a page, and the first lane's index wraps.
            data = rng.integers(0, 99, 4096 * 3, np.uint8)
            out = launch('''kernel void edges(global uchar *out, global uchar *in, uint n, uint back) {
              uint i = get_global_id(0);
              if (i >= back && i - back < n) out[i - back] = in[i - back] + in[3 * (size_t)(i - back) + 2];
            }''', 4200, 100, np.zeros(4096, np.uint8), data, np.uint32(4096), np.uint32(3))
            assert (out == data[:4096] + data[2::3]).all()
        """)

    def test_last_lanes_finish_a_loop_alone_and_take_their_own_exits(self):
        kernels, _ = self.profile("""
            links = np.where(rng.random(1024) < 0.2, -rng.integers(1, 3, 1024), rng.integers(0, 1024, 1024))
            out = launch('''kernel void chase(global int *out, global int *links, int limit) {
              int i = get_global_id(0), at = i, steps = 0;
              for (; links[at] != -1; at = links[at]) {
                if (links[at] == -2) { out[i + 1024] = at; return; }
                if (++steps == limit) { atomic_add(&out[i], -at); return; }
              }
              out[i] = steps;
            }''', 1024, 128, np.zeros(2048, np.int32), links.astype(np.int32), np.int32(15))
            for i in range(1024):
                at, steps = i, 0
                while links[at] >= 0 and steps < 14:
                    at, steps = links[at], steps + 1
                assert (out[i], out[i + 1024]) == {-1: (steps, 0), -2: (0, at)}.get(links[at], (-at, 0)), i
        """, RVX_SPECIALIZE="0")  # a constant limit would unroll the loop
        self.assertIn("a loop may run lane by lane", kernels["chase"]["remarks"][0])

    def test_rows_that_share_a_load_keep_their_own_values_in_a_filter(self):
        self.in_lanes("""
            source = '''kernel void filter(global uint *out, global uint *in, global uint *w, int n, int pitch) {
              int x = get_global_id(0), y = get_global_id(1);
              uint sum = in[y * pitch + x] * w[0];
              sum += in[(y + 2) * pitch + x] * w[1];
              uint centre = in[(y + 1) * pitch + x];
              for (int k = 0; k < n; k++) sum += (in[(y + k) * pitch + x] ^ centre) * w[k];
              out[y * pitch + x] = sum;
            }'''
            data, w = rng.integers(0, 1000, (37, 64), np.uint32), rng.integers(1, 9, 19, np.uint32)
            expected = data[:16] * w[0] + data[2:18] * w[1] + sum((data[k:16 + k] ^ data[1:17]) * w[k] for k in range(19))
            kernel = cl.Program(queue.context, source).build().filter
            for local in [(64, 2), (16, 2)]:
                bound = [upload(queue, each) for each in [np.zeros(1024, np.uint32), data, w]]
                kernel(queue, (64, 16), local, *bound, np.int32(19), np.int32(64))
                assert (download(queue, bound[0], np.uint32) == expected.ravel()).all(), local
        """, RVX_DEVICE="spacemit-x60")

    def test_atomics_give_each_work_item_its_own_turn(self):
        self.in_lanes("""
            keep = (rng.random(1000) < 0.4).astype(np.int32)
            out = launch('''kernel void compact(global int *out, global int *keep) {
              int i = get_global_id(0);
              if (keep[i]) out[1 + atomic_inc(out)] = i;
            }''', 1000, 250, np.zeros(1001, np.int32), keep)
            assert sorted(out[1:1 + out[0]]) == list(np.flatnonzero(keep))

            out = launch('''kernel void retry(global float *out, local uint *sum) {
              float x = get_local_id(0);
              if (x == 0) *sum = 0;
              for (int k = 0; k < 50; ++k) x = floor(x * 0.5f + out[2 + k]);
              barrier(CLK_LOCAL_MEM_FENCE);
              uint old, seen = 0;
              do { old = seen; seen = atomic_cmpxchg(sum, old, as_uint(as_float(old) + x + 2)); } while (seen != old);
              barrier(CLK_LOCAL_MEM_FENCE);
              out[get_group_id(0)] = as_float(*sum);
            }''', 200, 100, np.zeros(52, np.float32), cl.LocalMemory(4))
            assert list(out[:2]) == [200, 200]
        """)

    def test_locks_do_not_deadlock(self):
        kernels, _ = self.profile("""
            for name, lock in [("swap", "atomic_cmpxchg(p, 0, 1)"), ("exchange", "atomic_xchg(p, 1)"),
                               ("careful", "*p || atomic_or(p, 1)"), ("called", "busy(p)")]:
                out = launch('''
                __attribute__((noinline)) int busy(volatile global int *p) { return atomic_xchg(p, 1); }
                kernel void %s(volatile global int *p) { while (%s) ; p[1] += 1; atomic_xchg(p, 0); }
                ''' % (name, lock), 256, 64, np.zeros(2, np.int32))
                assert out[1] == 256
        """, RVX_TIMEOUT="60")
        self.assertEqual([kernel["remarks"] for kernel in kernels.values()],
                         [["no lanes: a loop may wait for another work-item"]] * 4)

    def test_printf_prints_once_for_each_active_lane(self):
        output = self.in_lanes("""
            launch('''kernel void talk(global float *x) {
              int i = get_global_id(0);
              x[i] = exp(x[i]);
              if (i % 50 == 7) printf("%d %s %.1f\\\\n", i, i & 1 ? "odd" : "even", x[i]);
            }''', 128, 64, np.zeros(128, np.float32))
        """)
        self.assertEqual(sorted(output.splitlines()), ["107 odd 1.0", "57 odd 1.0", "7 odd 1.0"])

    def test_short_and_long_rows_in_one_launch(self):
        self.in_lanes("""
            ends = np.cumsum([0, *rng.choice([0, 3, 15, 31, 32, 33, 500], 256)]).astype(np.int32)
            data = rng.integers(0, 99, ends[-1], np.int32)
            out = launch('''kernel void sums(global int *out, global int *ends, global int *data) {
              int row = get_global_id(0), sum = 0;
              for (int k = ends[row]; k < ends[row + 1]; ++k) sum += data[k];
              out[row] = sum;
            }''', 256, 128, np.zeros(256, np.int32), ends, data)
            assert list(out) == [data[a:b].sum() for a, b in zip(ends, ends[1:])]
        """)

    def test_a_loop_that_few_lanes_come_to(self):
        self.in_lanes("""
            share = np.repeat([0, 0.02, 0.2, 1], 256)
            data = np.where(rng.random(1024) < share, rng.integers(1, 1024, 1024), 0).astype(np.int32)
            out = launch('''kernel void chase(global int *out, global int *data) {
              int i = get_global_id(0), at = data[i], steps = 0;
              if (at) do at = (data[at] + at * 5 + 1) & 1023; while (++steps < 9 && at > 100);
              out[i] = at * 16 + steps;
            }''', 1024, 256, np.zeros(1024, np.int32), data)
            for i, at in enumerate(data):
                steps = 0
                while data[i] and (steps == 0 or (steps < 9 and at > 100)):
                    at, steps = (data[at] + at * 5 + 1) & 1023, steps + 1
                assert out[i] == at * 16 + steps
        """)

    def test_stores_wait_for_loads_only_if_the_buffers_differ(self):
        self.in_lanes("""
            kernel = build(queue, '''kernel void shift(global int *out, global int *in) {
              int i = 4 * get_global_id(0);
              for (int k = 0; k < 4; ++k) out[i + k] = in[i + (k + 3) % 4] + 1;
            }''').shift
            data = 10 * np.arange(1024, dtype=np.int32).reshape(-1, 4)
            one, other = upload(queue, data), upload(queue, data)
            kernel(queue, (256,), (64,), other, one)
            assert (download(queue, other).reshape(-1, 4) == np.roll(data, 1, 1) + 1).all()
            kernel(queue, (256,), (64,), one, one)
            assert (download(queue, one).reshape(-1, 4) == data[:, 3:] + [1, 2, 3, 4]).all()
        """)

    def test_merged_rows_at_every_filter_size_and_edge(self):
        kernels, _ = self.profile("""
            kernel = build(queue, '''
            kernel void filter(global int *out, global int *in, int taps, int width, int height) {
              int x = get_global_id(0), y = get_global_id(1), sum = 0;
              if (x >= width || y >= height) return;
              for (int r = 0; r < taps; ++r)
                for (int c = 0; c < taps; ++c) sum = sum / 2 + in[r * taps + c] * in[(y + r) * 64 + x + c];
              out[y * 32 + x] = sum;
            }''').filter
            image = rng.integers(0, 99, (64, 64), np.int32)
            for taps, width, height in [(0, 32, 16), (1, 32, 16), (3, 20, 13), (4, 32, 16), (5, 31, 10), (9, 7, 15)]:
                out, expected = upload(queue, np.zeros(32 * 16, np.int32)), np.zeros((16, 32), np.int32)
                kernel(queue, (32, 16), (16, 8), out, upload(queue, image), *map(np.int32, (taps, width, height)))
                for r, c in np.ndindex(taps, taps):
                    term = image.flat[r * taps + c] * image[r:r + height, c:c + width]
                    expected[:height, :width] = expected[:height, :width] // 2 + term
                assert (download(queue, out) == expected.ravel()).all(), taps
        """)
        self.assertIn("rows along y", kernels["filter"]["remarks"][0])

    def test_a_counter_that_starts_above_its_narrow_end_never_meets_it(self):
        self.in_lanes("""
            for bound, counter, dtype in [("uchar", "int", np.uint8), ("char", "long", np.int8),
                                          ("short", "int", np.int16), ("uint", "ulong", np.uint32)]:
                least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
                first = most - rng.integers(1, 9, 64)
                last = np.where(np.arange(64) % 2, most, least + 3)
                out = launch('''kernel void count(global int *out, global %s *first, global %s *last, global int *left) {
                  int i = get_global_id(0), n = 0;
                  for (%s j = first[i], end = last[i]; j != end; ++j) {
                    if (!left[n]) break;
                    n += left[j & 7];
                  }
                  out[i] = n;
                }''' % (bound, bound, counter), 64, 64, np.zeros(64, np.int32), first.astype(dtype), last.astype(dtype),
                             np.int32([1] * 50 + [0]))
                assert (out == np.where(last == most, most - first, 50)).all(), bound
        """)

    def test_the_parts_of_an_index_into_a_small_variable_may_be_large(self):
        self.in_lanes("""
            small = rng.integers(0, 8, 64)
            for index, values in [("t[i] - 2000000000", small + 2000000000), ("t[i] + (long)bias", small - (1 << 30)),
                                  ("(long)bias - t[i]", (1 << 30) - small), ("(uint)t[i] - 3000000000L", small + 3e9)]:
                out = launch('''constant long squares[8] = {0, 1, 4, 9, 16, 25, 36, 49};
                kernel void look_up(global int *out, global int *t, int bias) {
                  int i = get_global_id(0), own[8];
                  local int shared[64];
                  for (int k = 0; k < 8; ++k) own[k] = out[k + 64] + k * i;
                  shared[i] = 1000 * i;
                  barrier(CLK_LOCAL_MEM_FENCE);
                  out[i] = squares[INDEX] + shared[INDEX] + own[INDEX];
                }'''.replace("INDEX", index), 64, 64, np.zeros(72, np.int32), np.int64(values).astype(np.int32),
                             np.int32(1 << 30))
                assert (out[:64] == small * (small + 1000 + np.arange(64))).all(), index
        """)

    def test_a_pointer_may_take_a_large_index_and_then_a_bias(self):
        self.in_lanes("""
            data = rng.integers(0, 99, 128, np.int32)
            out = launch('''kernel void copy(global int *out, global int *in, uint first, ulong bias, int n) {
              uint i = get_global_id(0);
              if (i < n) out[i] = *(in + (first + i) - bias);
            }''', 128, 64, np.zeros(128, np.int32), data, np.uint32(3e9), np.uint64(3e9), np.int32(100))
            assert (out[:100] == data[:100]).all()
        """, RVX_DEVICE=self.description('version = 1\nname = "small"\nisa = "rv64gcv"\nglobal_memory = "1GiB"\n'))

    def test_the_bits_of_a_select_of_vectors_are_an_index(self):
        self.in_lanes("""
            signs = rng.choice(np.int16([-1, 1]), (128, 2))
            out = launch('''kernel void mark(global int *out, global short2 *signs) {
              uint i = get_global_id(0);
              out[as_uint(signs[i] < (short2)0 ? as_ushort2(2 * i) : as_ushort2(2 * i + 1))] = 1;
            }''', 128, 32, np.zeros(256, np.int32), signs)
            assert (out[0::2] == (signs[:, 0] < 0)).all() and (out[1::2] == (signs[:, 0] > 0)).all()
        """)

    def test_an_index_may_wrap_in_the_lanes_that_select_another_address(self):
        self.in_lanes("""
            data = rng.integers(0, 99, 128, np.int32)
            out = launch('''kernel void shift(global int *out, global int *in, uint back) {
              uint i = get_global_id(0);
              out[i] = *(i - back < 128 ? &in[i - back] : &in[1]);
            }''', 128, 64, np.zeros(128, np.int32), data, np.uint32(5))
            assert list(out) == [data[1]] * 5 + list(data[:-5])
        """)

    def test_work_items_that_come_to_a_barrier_in_different_iterations_meet_there(self):
        kernels, _ = self.profile("""
            delays = rng.integers(0, 4, 64, np.int32)
            for name, loop in [("nested", "for (; n; --n) { while (k++ % 4 != delay) ; MEET }"),
                               ("guarded", "for (; n; --n) if (delay < 4) { MEET }"),
                               ("flat", "while (n) { if (k++ % 4 != delay) continue; MEET --n; }")]:
                out = launch('''
                #define MEET shared[i] = v; barrier(CLK_LOCAL_MEM_FENCE); v = shared[(i + 1) % 64] + out[64 + (k & 7)]; \\
                    barrier(CLK_LOCAL_MEM_FENCE);
                kernel void NAME(global int *out, global int *delays, int n) {
                  local int shared[64];
                  int i = get_local_id(0), v = i, k = 0, delay = delays[i];
                  LOOP
                  out[i] = v;
                }'''.replace("NAME", name).replace("LOOP", loop), 64, 64, np.zeros(72, np.int32), delays, np.int32(3))
                assert (out[:64] == np.roll(np.arange(64), -3)).all(), name
        """)
        self.assertGreater(min(kernels["nested"]["lanes"], kernels["guarded"]["lanes"]), 1)

    def test_a_short_loop_over_work_items_needs_no_wide_elements(self):
        device = self.description('version = 1\nname = "small"\nisa = "rv64gc_zve32f"\nvlen = 128\n')
        kernels, _ = self.profile("""
            out = launch("kernel void twice(global int *p) { p[get_global_id(0)] *= 2; }", 14, 7, np.int32(range(14)))
            assert list(out) == list(range(0, 28, 2))
        """, RVX_DEVICE=device, RVX_VECTORIZE="loop")
        self.assertEqual(kernels["twice"]["remarks"], ["left to LLVM's loop vectoriser"])

    def test_scalar_code_is_made_if_vector_code_cannot_be(self):
        # The arrays of 129 work-items just fit the stack, and those of the idle lanes in the last chunk do not.
        device = self.description('version = 1\nname = "small"\nisa = "rv64gcv"\nstack_memory = "256KiB"\n')
        source = self.folder() / "keep.cl"
        source.write_text("""kernel void keep(global int *out, int at) {
          int i = get_local_id(0), kept[490];
          for (int k = 0, v = i; k < 490; ++k) kept[k] = v = v * 3 ^ k;
          barrier(CLK_GLOBAL_MEM_FENCE);
          out[i] = kept[at];
        }""")
        result = self.succeed([RVX, "compile", source, "--local-size", "129", "--remarks"], RVX_DEVICE=device)
        self.assertRegex(result.stderr, "keep: no lanes: internal error: .*bytes of private memory")

    def test_padding_of_three_components_is_scattered_by_a_legal_instruction(self):
        self.in_lanes("""
            data = rng.integers(0, 1 << 31, (16, 4), np.uint64)
            out = launch('''kernel void pick(global ulong *out, global ulong3 *data, int step) {
              int i = get_global_id(0);
              ulong3 x = data[i], own[3] = {x, x, (ulong3)1};
              for (int k = 0; k < step; ++k) x ^= x >> 1;
              own[(int)get_local_id(0) % 3] = x;
              vstore3(own[((global uint *)data)[i] % 3], i, out);
            }''', 16, 8, np.zeros(48, np.uint64), data, np.int32(2)).reshape(16, 3)
            mixed = data ^ data >> 2
            for i, chosen in enumerate(data.view(np.uint32).ravel()[:16] % 3):
                assert (out[i] == (mixed[i, :3] if chosen == i % 8 % 3 else 1 if chosen == 2 else data[i, :3])).all()
        """)

    def test_vector_units_without_wide_elements(self):
        for isa in ["rv64imafc_zve32f", "rv64imafc_zve64f"]:
            device = self.description(f'version = 1\nname = "small"\nisa = "{isa}"\nabi = "lp64f"\nvlen = 128\n')
            self.in_lanes("""
                data = rng.integers(0, 200, 400, np.int32)
                out = launch('''kernel void mixed(global float *out, global int *data) {
                  size_t i = get_global_id(0);
                  float sum = data[data[i]] + data[2 * i + 1];
                  for (int k = 0; k < 100; ++k) sum += data[i + k] * 0.5f;
                  if (data[i] & 1) out[i] = sum + (int)(data[i] * 0x100000001L >> 32);
                }''', 200, 100, np.zeros(200, np.float32), data)
                sums = data[data[:200]] + data[1::2] + np.array([data[i:i + 100].sum() for i in range(200)]) / 2
                assert (out == np.where(data[:200] & 1, sums + data[:200], 0)).all()
            """, RVX_DEVICE=device)


if __name__ == "__main__":
    unittest.main()
