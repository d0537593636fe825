"""What RVX_FUSION=always fuses, each case beside a near twin that it must refuse."""

import os
import tempfile
import threading
import unittest

import numpy as np
import pyopencl as cl
import pyopencl.array
from numpy.testing import assert_array_equal

import rvx_testing
from fusing import Launches, upload

N, GROUP = 256, 32
SOURCE = """#define ID int i = get_global_id(0)
kernel void inc(global int *to, global const int *from) { ID; to[i] = from[i] + 1; }
kernel void add(global int *to, global const int *a, global const int *b, int n) { ID; if (i < n) to[i] = a[i] + b[i]; }
kernel void flip(global int *to, global const int *from, int span) {
  ID; to[i] = from[i / span * span + span - 1 - i % span]; }
kernel void mirror(global int *to, global const int *from) {
  ID; to[i] = from[(get_group_id(0) + 1) * get_local_size(0) - 1 - get_local_id(0)]; }
kernel void wrap(global int *to, global const int *from, int shift) { ID; to[i] = from[(uchar)(i + shift) - shift]; }
kernel void gather(global int *to, global const int *from, global const int *index) { ID;
  to[i] = from[index[i]]; }
kernel void count(global int *total) { atomic_inc(total); }
kernel void spread(global int *to, global int *total) { ID; to[i] = *total; }
kernel void say(global int *p) { if (p[get_global_id(0)] < 0) printf("negative\\n"); }
kernel void sum(global int *sums, global const int *from, local int *part) {
  local int base;
  int l = get_local_id(0);
  part[l] = from[get_global_id(0)];
  base = 1000;
  for (int step = get_local_size(0) / 2; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (l < step) part[l] += part[l + step];
  }
  if (l == 0) sums[get_group_id(0)] = base + part[0];
}
kernel void rows(global int *to, global const int *from, int width, int limit) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x >= limit || y >= 8) return;
  to[y * width + x] = from[y * width + x] + y;
}
kernel void sweep(global int *to, global const int *from, int ahead, int n) {
  for (int i = get_global_id(0); i < n; i += get_global_size(0)) to[i] = from[i + ahead] + 1; }
kernel void times(global float *to, global const float *a) { ID; to[i] = a[i] * a[i]; }
kernel void minus(global float *to, global const float *a, float b) { ID; to[i] = a[i] - b; }
kernel void squares(global float *to, global const float *a, global const int *ends) {
  ID; float sum = 0;
  for (int k = ends[i]; k < ends[i + 1]; ++k) sum += a[k] * a[k];
  to[i] = sum;
}
kernel void waves(global float *to, global const float *a) {
  ID; double x = a[i]; to[i] = exp(-x) + log(x + 1) * sin(x); }
kernel void column(global int *to) { if (get_global_id(0) == 0) to[get_global_id(1)] = -1; }
kernel void next_row(global int *to, global const int *from, int width) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x < width) to[y * width + x] = from[y + 1];
}
kernel void floats(global float *to, float value) { ID; to[i] = value; }
kernel void strided(global int *to, global const int *from, int step) { ID; to[i] = from[i * step]; }
typedef struct { int n; } Size;
kernel void sized(global int *to, Size size) { ID; if (i < size.n) to[i] = 1; }
constant int table[4096] = {5, 6, 7, 8};
kernel void look_up(global int *to, int mask) { ID; to[i] = table[to[i] & mask]; }
kernel void stash(global int *to, local int *room, int step) {
  ID; room[get_local_id(0) * step] = i; barrier(CLK_LOCAL_MEM_FENCE); to[i] += room[0]; }
kernel void odd(global int *to, global const int *from) { ID; to[i] = from[i] & 1 ? from[i] : 0; }
kernel void divide(global int *to, global const int *from) { ID; to[i] = 1000 / from[i] + 1000u % from[i]; }
kernel void truncate(global int *to, global const float *from) { ID; to[i] = (int)from[i] > i ? 1 : 2; }
kernel void poke(global const int *to) { ID; ((global int *)to)[i] += 1; }
kernel void hash(global int *to, global const uint *from) { ID; to[i] = (int)(from[i] >> 1) * 1103515245 + 12345; }
kernel void negative(global int *to, global const int *from) { ID; to[i] = from[i] < 0; }
kernel void lowest(global int *to) { ID; to[i] = INT_MIN; }
kernel void minus_one(global int *to) { ID; to[i] = -1; }
kernel void quotient(global int *to, global const int *a, global const int *b) { ID; to[i] = a[i] / b[i] + a[i] % b[i]; }
kernel void parity(global int *to, global const int *from) { ID; if (from[i] & 1) to[i] += 2; else to[i] += 2 + i / 999; }
kernel void next_seed(global int *seed) { ID; seed[i] = (seed[i] * 1103515245 + 12345) & 0x7fffffff; }
kernel void draw(global int *to, global const int *seed) { ID; to[i] = (seed[i] * 1103515245 + 12345) >> 16; }
kernel void bias(global int *to, global const int *table, int width) {
  ID; to[i / width * width + i % width] += table[i % width] + table[get_global_id(0) / 4 % width]; }
kernel void pixels(global int *to, read_only image2d_t from) { ID; to[i] = read_imagei(from, (int2)(i, 0)).x; }
"""
DATA = np.arange(N, dtype=np.int32) * 3
DONE, FAULTED = cl.command_execution_status.COMPLETE, cl.status_code.OUT_OF_RESOURCES
SKIPPED = cl.status_code.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST


class Fusion(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        os.environ["RVX_PROFILE"] = cls.enterClassContext(tempfile.TemporaryDirectory())
        cls.context = cl.Context(cl.get_platforms()[0].get_devices())
        cls.queue = cl.CommandQueue(cls.context)
        cls.program = cl.Program(cls.context, SOURCE).build()
        cls.launches = Launches()

    def setUp(self):
        self.x, self.a, self.b, self.c = (upload(self.context, DATA) for _ in range(4))
        self.launches.take(self.queue)

    def launcher(self, name, size=(N,), group=(GROUP,), program=None, queue=None):
        kernel = cl.Kernel(program or self.program, name)

        def launch(*arguments, **options):
            arguments = [np.int32(each) if isinstance(each, int) else each for each in arguments]
            return kernel(queue or self.queue, size, group, *arguments, **options)
        return launch

    def __getattr__(self, name):
        if f"kernel void {name}(" not in SOURCE:
            raise AttributeError(name)
        return self.launcher(name)

    def read(self, buffer, dtype=np.int32):
        array = np.empty(buffer.size // 4, dtype)
        cl.enqueue_copy(self.queue, array, buffer)
        return array

    def assert_launches(self, *names, because=None):
        self.assertEqual(self.launches.take(self.queue), list(names), self.launches.reasons())
        if because:
            self.assertIn(because, " ".join(reason for _, _, reason in self.launches.reasons()))

    def chain(self, release):
        buffers = [self.x] + [upload(self.context, DATA) for _ in range(8)]
        for to, source in zip(buffers[1:], buffers):
            self.inc(to, source)
        for buffer in buffers[1:8] if release else []:
            buffer.release()
        self.assert_launches("+".join(8 * ["inc"]))
        return buffers

    def assert_moves(self, arrays):
        if self.launches.total("slots") > 0:
            moved = self.launches.total("bytes_loaded") + self.launches.total("bytes_stored")
            self.assertLess(moved, (arrays + 3) * DATA.nbytes)  # the firmware moves some too; apart they move 16

    def test_chain_keeps_its_intermediates(self):
        for step, buffer in enumerate(self.chain(release=False)):
            assert_array_equal(self.read(buffer), DATA + step)
        self.assert_moves(9)

    def test_chain_drops_released_intermediates(self):
        assert_array_equal(self.read(self.chain(release=True)[8]), DATA + 8)
        self.assert_moves(2)

    def test_released_buffer_lives_on_in_its_sub_buffer(self):
        view = self.a[:512]
        self.inc(self.a, self.x), self.inc(self.b, self.a)
        self.a.release()
        self.assert_launches("inc+inc")
        assert_array_equal(self.read(view), DATA[:128] + 1)

    def test_released_buffer_is_kept_for_another_queue(self):
        other, gate, seen = cl.CommandQueue(self.context), cl.UserEvent(self.context), np.zeros_like(DATA)
        copy = cl.enqueue_copy(other, seen, self.a, wait_for=[gate], is_blocking=False)
        self.inc(self.a, self.x), self.inc(self.b, self.a)
        self.a.release()
        self.assert_launches("inc+inc")
        gate.set_status(DONE)
        copy.wait()
        assert_array_equal(seen, DATA + 1)

    def test_released_buffer_is_kept_for_a_later_launch_that_is_not_fused(self):
        loose = self.launcher("inc", program=cl.Program(self.context, SOURCE).build("-cl-opt-disable"))
        loose(self.c, self.x)
        self.assert_launches("inc")
        self.inc(self.a, self.x), self.inc(self.b, self.a), loose(self.c, self.a)
        self.a.release()
        self.assert_launches("inc+inc", "inc")
        assert_array_equal(self.read(self.c), DATA + 2)

    def test_hoisting(self):
        seen = np.zeros_like(DATA)
        self.inc(self.a, self.x)
        copy = cl.enqueue_copy(self.queue, seen, self.a, is_blocking=False)
        self.inc(self.b, self.a).wait()
        self.assertEqual(copy.command_execution_status, cl.command_execution_status.COMPLETE)
        self.assert_launches("inc+inc")
        assert_array_equal([seen, self.read(self.b)], [DATA + 1, DATA + 2])

    def test_no_hoisting_past_a_read_of_what_it_overwrites(self):
        self.inc(self.a, self.x), cl.enqueue_copy(self.queue, self.c, self.a), self.inc(self.a, self.a)
        self.assert_launches("inc", "inc", because="neither can move")
        assert_array_equal([self.read(self.c), self.read(self.a)], [DATA + 1, DATA + 2])

    def test_sinking(self):
        self.inc(self.a, self.x)
        cl.enqueue_fill_buffer(self.queue, self.c, np.int32(7), 0, DATA.nbytes)
        self.add(self.b, self.a, self.c, N)
        self.assert_launches("inc+add")
        assert_array_equal(self.read(self.b), DATA + 8)

    def test_no_sinking_past_a_write_of_what_it_reads(self):
        self.inc(self.a, self.x)
        cl.enqueue_fill_buffer(self.queue, self.x, np.int32(7), 0, DATA.nbytes)
        self.add(self.b, self.a, self.x, N)
        self.assert_launches("inc", "add", because="neither can move")
        assert_array_equal(self.read(self.b), DATA + 8)

    def test_dependence_within_a_group_gets_a_barrier(self):
        self.inc(self.a, self.x), self.mirror(self.b, self.a), self.inc(self.a, self.b)
        self.assert_launches("inc+mirror+inc")
        assert_array_equal(self.read(self.a), DATA.reshape(-1, GROUP)[:, ::-1].ravel() + 2)

    def test_dependence_between_groups_is_refused(self):
        self.inc(self.a, self.x), self.flip(self.b, self.a, 2 * GROUP)
        self.assert_launches("inc", "flip", because="from one work-group to another: `inc` writes argument 0, `to`, at "
                             "program.cl:2, and `flip` reads argument 1, `from`, at program.cl:5")
        assert_array_equal(self.read(self.b), DATA.reshape(-1, 2 * GROUP)[:, ::-1].ravel() + 1)

    def test_overlapping_sub_buffers(self):
        whole = upload(self.context, np.zeros(2 * N, np.int32))
        for shift, expected in ((0, ["inc+inc"]), (N, ["inc+inc"]), (64, ["inc", "inc"])):
            self.inc(whole[:4 * N], self.x), self.inc(self.b, whole[4 * shift:4 * (N + shift)])
            self.assert_launches(*expected)
            assert_array_equal(self.read(self.b), np.append(DATA + 1, DATA * 0)[shift:N + shift] + 1)

    def test_index_that_wraps_around(self):
        whole = upload(self.context, np.zeros(2 * N, np.int32))
        half = whole[4 * N:]
        for shift, expected in ((0, ["inc+wrap"]), (64, ["inc", "wrap"])):
            self.inc(half, self.x), self.wrap(self.b, half, shift)
            self.assert_launches(*expected)
            assert_array_equal(self.read(self.b), np.where(DATA < 3 * (N - shift), DATA + 1, 0))

    def test_guard_keeps_the_rows_of_a_padded_grid_apart(self):
        rows = self.launcher("rows", (32, 8), (8, 2))
        for limit, expected in ((20, ["rows+rows"]), (21, ["rows", "rows"])):
            rows(self.a, self.x, 20, 20), rows(self.b, self.a, 20, limit)
            self.assert_launches(*expected)
            assert_array_equal(self.read(self.b)[1:20], DATA[1:20])
            assert_array_equal(self.read(self.b)[141:160], DATA[141:160] + 14)

    def test_atomics_and_printf(self):
        self.count(self.a), self.spread(self.b, self.a)
        self.assert_launches("count", "spread")
        assert_array_equal(self.read(self.b), N)
        self.say(self.a), self.say(self.a)
        self.assert_launches("say", "say", because="printf")

    def test_local_memory_of_each_part_stays_its_own(self):
        self.inc(self.a, self.x)
        self.sum(self.b, self.a, cl.LocalMemory(4 * GROUP)), self.sum(self.c, self.x, cl.LocalMemory(4 * GROUP))
        self.assert_launches("inc+sum+sum")
        sums = DATA.reshape(-1, GROUP).sum(1) + 1000
        assert_array_equal([self.read(self.b)[:8], self.read(self.c)[:8]], [sums + GROUP, sums])

    def test_nothing_is_contracted_across_kernels(self):
        values = np.float32(1) + np.arange(N, dtype=np.float32) / 4097
        x = upload(self.context, values)
        self.times(self.a, x), self.minus(self.b, self.a, np.float32(1))
        self.assert_launches("times+minus")
        assert_array_equal(self.read(self.b, np.float32), values * values - 1)
        relaxed = cl.Program(self.context, SOURCE).build("-cl-fast-relaxed-math")
        self.launcher("times", program=relaxed)(self.a, x), self.minus(self.b, self.a, np.float32(1))
        self.assert_launches("times+minus")
        assert_array_equal(self.read(self.b, np.float32), values * values - 1)

    def test_merged_kernel_follows_the_constants_and_the_padding_of_its_parts(self):
        program = cl.Program(self.context, """kernel void k(global int *to, global const int *from, int by) {
            to[get_global_id(0)] = from[get_global_id(0)] / by; }""").build()
        for size in 251, 2 * 127, 193:
            k = self.launcher("k", (size,), None, program)
            for first, second in 6 * [(2, 3)] + 6 * [(5, 3)] + [(2, 3), (3, 2), (1, 7)]:
                self.b = upload(self.context, DATA)
                k(self.a, self.x, first), k(self.b, self.a, second)
                self.assert_launches("k+k")
                assert_array_equal(self.read(self.b), np.append(DATA[:size] // first // second, DATA[size:]))

    def test_plan_is_not_reused_with_another_sampler(self):
        program = cl.Program(self.context, """kernel void k(global int *to, read_only image2d_t from, sampler_t how) {
            to[get_global_id(0)] = read_imagei(from, how, (int2)(get_global_id(0), 0)).x; }""").build()
        kind = cl.ImageFormat(cl.channel_order.R, cl.channel_type.SIGNED_INT32)
        image = cl.Image(self.context, cl.mem_flags.COPY_HOST_PTR, kind, (8, 1), hostbuf=DATA[:8])
        k = self.launcher("k", program=program)
        for mode, outside in 4 * [(cl.addressing_mode.CLAMP_TO_EDGE, DATA[7])] + 4 * [(cl.addressing_mode.CLAMP, 0)]:
            k(self.a, image, cl.Sampler(self.context, False, mode, cl.filter_mode.NEAREST)), self.inc(self.b, self.a)
            self.assert_launches("k+inc")
            assert_array_equal(self.read(self.b), np.append(DATA[:8], (N - 8) * [outside]) + 1)

    def test_row_loops(self):
        head = """kernel void k(global uchar *to, global uchar *from, int step, int rows, int each) {
            int x = get_global_id(0), y0 = get_global_id(1), i = mad24(y0, step, 4 * x); if (x < 16) """
        body = "*(global int *)(to + i) = *(global int *)(from + i) + 1;"
        for loop in (f"for (int y = y0; y < rows && y < y0 + each; ++y, i += step) {body}",
                     f"for (int y = y0, end = min(rows, y0 + each); y < end; ++y, i += step) {body}",
                     f"for (int turn = 0; turn < each; ++turn) if (y0 < rows) {{ {body} ++y0; i += step; }}"):
            k = self.launcher("k", (32, 24), (8, 4), cl.Program(self.context, head + loop + "}").build())
            # With two rows each, neighbours write the same values to the same row.
            for each, expected in ((1, ["k+k"]), (2, ["k", "k"])):
                k(self.a, self.x, 64, 16, each), k(self.b, self.a, 64, 16, each)
                self.assert_launches(*expected)
                assert_array_equal(self.read(self.b), DATA + 2)
            k(self.a, self.x, 64, 16, 1), k(self.b, self.a, 64, 17, 1)
            self.assert_launches("k", "k", because="argument")

    def test_sums_of_products_round_as_they_do_apart(self):
        rng = np.random.default_rng(1)
        x = upload(self.context, rng.random(N * 100, np.float32))
        ends = upload(self.context, rng.integers(0, 100, N + 1).cumsum(dtype=np.int32))
        self.squares(self.c, x, ends)
        self.assert_launches("squares")
        self.squares(self.a, x, ends), self.waves(self.b, self.a)
        self.assert_launches("squares+waves")
        assert_array_equal(self.read(self.a), self.read(self.c))

    def test_images_and_svm(self):
        kind = cl.ImageFormat(cl.channel_order.R, cl.channel_type.SIGNED_INT32)
        image = cl.Image(self.context, cl.mem_flags.COPY_HOST_PTR, kind, (N, 1), hostbuf=DATA)
        shared = cl.fsvm_empty(self.context, N + 1, np.int32)
        shared[:] = 0
        self.inc(self.a, self.x), self.pixels(cl.SVM(shared[1:]), image), self.inc(self.b, cl.SVM(shared[1:]))
        self.inc(self.c, cl.SVM(shared))
        self.assert_launches("inc+pixels+inc", "inc")
        assert_array_equal([self.read(self.b), self.read(self.c)], [DATA + 1, np.append(0, DATA[:-1]) + 1])

    def test_array_expression(self):
        x, y = (cl.array.to_device(self.queue, np.arange(20001, dtype=np.int32) % k) for k in (7, 11))
        for _ in range(2):  # the first round builds programs between the launches
            self.launches.take(self.queue)
            result = (3 * x + 2) * y - 5
        self.assertEqual(len(self.launches.take(self.queue)), 1, self.launches.reasons())
        self.assertLess(self.launches.total("bytes_stored"), 2.5 * x.nbytes)  # apart they store four arrays
        assert_array_equal(result.get(), (3 * x.get() + 2) * y.get() - 5)

    def test_loops_are_not_shared_across_a_dependence_on_a_later_iteration(self):
        sweep = self.launcher("sweep", (GROUP,))
        sweep(self.a, self.x, 0, N - GROUP), sweep(self.b, self.a, GROUP, N - GROUP)
        self.assert_launches("sweep+sweep")
        assert_array_equal(self.read(self.b)[:N - 2 * GROUP], DATA[GROUP:N - GROUP] + 2)

    def test_user_event_holds_back_only_what_waits_for_it(self):
        gate = cl.UserEvent(self.context)
        first = self.inc(self.a, self.x)
        self.inc(self.b, self.a, wait_for=[gate])
        first.wait()
        gate.set_status(cl.command_execution_status.COMPLETE)
        self.assert_launches("inc", "inc", because="user event")

    def test_failed_user_event_cancels_the_launches_that_are_held(self):
        gate = cl.UserEvent(self.context)
        failed = cl.enqueue_marker(self.queue, wait_for=[gate])
        events = [self.inc(self.a, self.x), self.inc(self.b, self.a, wait_for=[failed]), self.inc(self.c, self.a)]
        gate.set_status(-1)
        self.queue.finish()
        # The end of a user event cancels all that is queued behind it.
        self.assertTrue(all(event.command_execution_status < 0 for event in events))
        assert_array_equal(self.read(self.a), DATA)

    def test_timer_and_other_queues_flush_the_window(self):
        done = threading.Event()
        self.inc(self.a, self.x)
        self.inc(self.b, self.a).set_callback(cl.command_execution_status.COMPLETE, lambda _: done.set())
        self.assertTrue(done.wait(120))
        other = cl.CommandQueue(self.context)
        self.launcher("inc", queue=other)(self.c, self.b, wait_for=[self.inc(self.b, self.b)]).wait()
        assert_array_equal(self.read(self.c), DATA + 4)

    def test_profiling_queue_shares_the_time_of_a_fused_launch_and_moves_nothing(self):
        timed = cl.CommandQueue(self.context, properties=cl.command_queue_properties.PROFILING_ENABLE)
        inc = self.launcher("inc", queue=timed)
        events = [inc(self.a, self.x), inc(self.b, self.a), cl.enqueue_copy(timed, self.c, self.a), inc(self.b, self.b)]
        timed.finish()
        self.assert_launches("inc+inc", "inc", because="neither can move")
        for event in events:
            self.assertTrue(event.profile.queued <= event.profile.submit <= event.profile.start < event.profile.end)
        for before, after in zip(events, events[1:]):
            self.assertLessEqual(before.profile.end, after.profile.start)
        fused = next(record for record in self.launches.records if record["kind"] == "launch")
        self.assertEqual((events[0].profile.start, events[0].profile.end, events[1].profile.end),
                         (fused["start_ns"], events[1].profile.start, fused["end_ns"]))
        assert_array_equal([self.read(self.b), self.read(self.c)], [DATA + 3, DATA + 1])

    def test_guard_on_one_id_does_not_limit_another(self):
        grid = (16, 16), (4, 4)
        self.launcher("column", *grid)(self.a), self.launcher("next_row", *grid)(self.b, self.a, 15)
        self.assert_launches("column", "next_row", because="from one work-group to another")
        assert_array_equal(self.read(self.b)[:240], np.repeat(15 * [-1] + [DATA[16]], 15))

    def test_parts_may_use_one_buffer_as_different_types(self):
        self.floats(self.a, np.float32(1.5)), self.strided(self.b, self.a, 1), self.floats(self.a, np.float32(2))
        self.assert_launches("floats+strided+floats")
        assert_array_equal([self.read(self.b, np.float32), self.read(self.a, np.float32)], [N * [1.5], N * [2]])

    def test_struct_and_equal_integer_stay_two_arguments(self):
        self.sized(self.a, 200), self.add(self.b, self.a, self.x, 200), self.sized(self.c, 200)
        self.assert_launches("sized+add+sized")
        assert_array_equal(self.read(self.b), np.append(DATA[:200] + 1, DATA[200:]))
        assert_array_equal(self.read(self.c), np.append(200 * [1], DATA[200:]))

    def test_division_by_a_zero_that_an_earlier_part_stored(self):
        self.odd(self.a, self.x), self.divide(self.b, self.a)
        self.assert_launches("odd+divide")
        assert_array_equal(self.read(self.a), DATA * (DATA & 1))
        self.divide(self.c, self.a)
        assert_array_equal(self.read(self.b), self.read(self.c))

    def test_division_that_overflows_on_what_earlier_parts_stored(self):
        result = upload(self.context, DATA)
        self.lowest(self.a), self.minus_one(self.b), self.quotient(self.c, self.a, self.b), self.parity(result, self.c)
        self.assert_launches("lowest+minus_one+quotient+parity")
        assert_array_equal([self.read(self.a), self.read(self.b), self.read(result)], [N * [-2**31], N * [-1], DATA + 2])
        self.quotient(self.x, self.a, self.b)
        assert_array_equal(self.read(self.c), self.read(self.x))

    def test_product_of_a_masked_value_wraps_as_it_does_apart(self):
        self.next_seed(self.a), self.draw(self.b, self.a)
        self.assert_launches("next_seed+draw")
        seeds = (DATA * np.int32(1103515245) + np.int32(12345)) & 0x7fffffff
        assert_array_equal(self.read(self.b), (seeds * np.int32(1103515245) + np.int32(12345)) >> 16)

    def test_remainder_keeps_an_index_inside_its_table(self):
        table, index = upload(self.context, DATA[:10]), np.arange(N)
        self.inc(self.a, self.a), self.bias(self.a, table, 10)
        self.assert_launches("inc+bias")
        assert_array_equal(self.read(self.a), DATA + 1 + DATA[index % 10] + DATA[index // 4 % 10])
        self.inc(self.a, self.a), self.bias(self.a, table, 11)
        self.assert_launches("inc", "bias", because="could not be undone")

    def test_conversion_that_is_out_of_range_gives_some_number(self):
        huge = cl.Program(self.context, "kernel void huge(global float *to) { to[get_global_id(0)] = 1e20f; }").build()
        self.launcher("huge", program=huge)(self.a), self.truncate(self.b, self.a)
        self.assert_launches("huge+truncate")
        assert_array_equal(self.read(self.a, np.float32), np.float32(1e20))
        self.assertLessEqual(set(self.read(self.b)), {1, 2})

    def test_later_part_sees_the_bits_of_a_sum_that_overflowed(self):
        self.hash(self.a, self.x), self.negative(self.b, self.a)
        self.assert_launches("hash+negative")
        assert_array_equal(self.read(self.b), (DATA >> 1) * np.int32(1103515245) + np.int32(12345) < 0)

    def test_writes_to_a_read_only_buffer_are_dependences(self):
        fixed = upload(self.context, DATA, cl.mem_flags.READ_ONLY)
        self.inc(self.a, fixed), self.poke(fixed), self.inc(fixed, fixed), self.flip(self.b, fixed, N)
        self.assert_launches("inc+poke+inc", "flip")
        assert_array_equal([self.read(self.a), self.read(self.b)], [DATA + 1, DATA[::-1] + 2])

    def statuses(self, *events):
        self.queue.finish()
        return [event.command_execution_status for event in events]

    def wild_gather(self, to, **options):
        """Only its last work-item faults."""
        return self.gather(to, self.x, upload(self.context, np.int32((N - 1) * [0] + [1 << 29])), **options)

    def test_fault_fails_only_its_own_launch(self):
        with tempfile.TemporaryFile() as log:
            saved = os.dup(2)
            os.dup2(log.fileno(), 2)
            try:
                events = self.inc(self.a, self.x), self.wild_gather(self.b), self.inc(self.c, self.a)
                self.assertIn("inc+gather+inc", self.launches.take(self.queue))
            finally:
                os.dup2(saved, 2)
                os.close(saved)
            log.seek(0)
            report = log.read().decode()
        line = 1 + SOURCE[:SOURCE.index("from[index[i]]")].count("\n")
        self.assertRegex(report, rf"^[^\n]*kernel `gather` failed at [^\n]*:{line},[^\n]*`(from|to|index)`[^\n]*\n$")
        self.assertEqual(self.statuses(*events), [DONE, FAULTED, DONE])
        assert_array_equal([self.read(self.a), self.read(self.c)], [DATA + 1, DATA + 2])

    def test_update_in_place_is_not_merged_with_what_may_fault(self):
        self.assertEqual(self.statuses(self.inc(self.a, self.a), self.wild_gather(self.b)), [DONE, FAULTED])
        self.assert_launches("inc", "gather", because="undone: `gather` reads argument 1, `from`, at program.cl:10")
        assert_array_equal(self.read(self.a), DATA + 1)

    def test_tables_and_local_memory_must_be_proved_not_to_fault(self):
        room = cl.LocalMemory(4 * GROUP)
        self.inc(self.a, self.a), self.look_up(self.b, 3), self.stash(self.c, room, 1), self.sum(self.x, self.c, room)
        self.assert_launches("inc+look_up+stash+sum")
        wild = upload(self.context, DATA << 20)
        events = self.inc(self.a, self.a), self.look_up(wild, -1), self.stash(self.c, room, 1 << 24)
        self.assertEqual(self.statuses(*events), [DONE, FAULTED, FAULTED])
        assert_array_equal(self.read(self.a), DATA + 2)

    def test_launch_that_is_skipped_has_written_nothing(self):
        fault = self.wild_gather(self.a)
        self.assertEqual(self.statuses(fault, self.inc(self.b, self.a, wait_for=[fault])), [FAULTED, SKIPPED])
        assert_array_equal(self.read(self.b), DATA)

    def test_fault_is_not_dropped_with_its_stores(self):
        self.assertEqual(self.statuses(self.wild_gather(self.a), self.inc(self.a, self.x)), [FAULTED, DONE])
        events = self.inc(self.b, self.x), self.wild_gather(self.a)
        self.a.release()
        self.assertEqual(self.statuses(*events), [DONE, FAULTED])

    def test_store_is_kept_for_a_fill_that_is_skipped(self):
        for fault_is_first in (True, False):
            self.setUp()
            fault = self.wild_gather(self.c) if fault_is_first else None
            cl.enqueue_marker(self.queue)
            inc = self.launcher("inc", group=(2 * GROUP,))
            inc(self.a, self.x), inc(self.b, self.a)
            fault = fault or self.wild_gather(self.c)
            fill = cl.enqueue_fill_buffer(self.queue, self.a, np.int32(7), 0, DATA.nbytes, wait_for=[fault])
            self.assertEqual(self.statuses(fill), [SKIPPED])
            self.assertIn("inc+inc", self.launches.take(self.queue))
            assert_array_equal(self.read(self.a), DATA + 1)

    def test_timeout_fails_only_its_own_launch(self):
        result = rvx_testing.run(rvx_testing.python_command("""
            queue = open_queue()
            program = build(queue, SPIN + "kernel void copy(global int *to, global int *from) { *to = *from + 1; }")
            copy, spin = program.copy, program.spin
            a, b, flag = (upload(queue, np.zeros(1, np.int32)) for _ in range(3))
            for source, expected in ((b, 1), (a, 2)):
                events = copy(queue, (1,), None, a, source), spin(queue, (1,), None, flag)
                assert [status_of(event) for event in events] == [0, -5]
                assert download(queue, a) == expected
            """), RVX_TIMEOUT="1")
        self.assertEqual(result.returncode, 0, result.stderr)


if __name__ == "__main__":
    unittest.main()
