"""`rvx run --verify` and `--error-exitcode`."""

import re
import sys
import textwrap
import unittest
import uuid

from rvx_testing import ROOT, RVX, WORKLOADS, TestCase, python_command, run

ERROR_STATUS = 42

# Each compiled copy of a kernel has its constants at an address of its own. So a number that is made from that address
# differs between optimised and scalar code for no reason that --verify can find, just as a miscompiled value does.
HELPERS = """
def program(source, options="-cl-std=CL3.0"):
    miscompiled = "constant int anchor[2] = {1, 2};\\n#define MISCOMPILED ((int)((ulong)anchor >> 12) | 1 << 30)\\n"
    return cl.Program(queue.context, miscompiled + source).build(options)

def zeros(count=256, kind=np.int32):
    return upload(queue, np.zeros(count, kind))

queue = open_queue()
"""


class VerifyTest(TestCase):
    def verify(self, code, status, **environment):
        command = python_command(HELPERS + textwrap.dedent(code) + "\nqueue.finish()")
        result = run([RVX, "run", "--verify", "--error-exitcode", ERROR_STATUS, "--", *command], **environment)
        self.assertEqual(result.returncode, status, result.stderr)
        self.assertNotIn("Traceback", result.stderr)
        return result

    def differences(self, code, **environment):
        return self.verify(code, ERROR_STATUS, **environment).stderr

    def agree(self, code, launches, **environment):
        result = self.verify(code, 0, **environment)
        self.assertRegex(result.stderr, rf"verify: {launches} launch.* 0 with a difference .* 0 not verified")
        return result


class Differences(VerifyTest):
    def test_report_has_the_place_both_values_and_a_count(self):
        result = self.verify("""
            out = zeros()
            program('''kernel void k(int unused, global int *out) {
              int i = get_global_id(0);
              out[i] = i >= 10 && i < 13 ? MISCOMPILED : i;
            }''').k(queue, (256,), (64,), np.int32(0), out)
            print(download(queue, out)[10])
        """, ERROR_STATUS)
        found = re.search(r"kernel `k` differs from scalar code in argument 1, `out`, at byte offset 40: "
                          r"it gives (-?\d+) \(0x\w{8}\), and scalar code (-?\d+) \(0x\w{8}\); 3 values differ",
                          result.stderr)
        self.assertTrue(found, result.stderr)
        self.assertEqual(found[1], result.stdout.strip())
        self.assertNotEqual(found[1], found[2])
        self.assertIn("kernel `k`: unexplained", result.stderr)
        self.assertIn("1 launch verified (0 fused), 1 with a difference (1 unexplained)", result.stderr)

    def test_every_kind_of_memory(self):
        report = self.differences("""
            code = program('''global int variables[4];
            kernel void part(global int *p) { p[2] = MISCOMPILED; }
            kernel void aliased(const global int *in, global int *out) { out[1] = in[0] + MISCOMPILED; }
            kernel void picture(write_only image2d_t image) { write_imagei(image, (int2)(1, 1), (int4)MISCOMPILED); }
            kernel void shared(global int *p) { p[1] = MISCOMPILED; }
            kernel void indirect(global ulong *links) { ((global int *)*(global ulong *)*links)[3] = MISCOMPILED; }
            kernel void variable() { variables[2] = MISCOMPILED; }
            kernel void ragged(global int *p) { if (get_global_id(0) == 69) p[69] = MISCOMPILED; }''')
            one, whole = ((1,), (1,)), zeros()
            code.part(queue, *one, whole[512:640])
            code.aliased(queue, *one, whole, whole)
            kind = cl.ImageFormat(cl.channel_order.R, cl.channel_type.SIGNED_INT32)
            code.picture(queue, *one, cl.Image(queue.context, 0, kind, (4, 4)))
            first, second, values = (cl.fsvm_empty(queue.context, 8, each) for each in (np.uint64, np.uint64, np.int32))
            first[0], second[0] = second.ctypes.data, values.ctypes.data
            code.shared(queue, *one, cl.SVM(values[4:]))
            code.indirect(queue, *one, cl.SVM(first))
            code.variable(queue, *one)
            code.ragged(queue, (70,), (16,), whole)
        """)
        for kernel, place in (("part", "argument 0, `p`, at byte offset 8"),
                              ("aliased", "argument 1, `out`, at byte offset 4"),
                              ("picture", "argument 0, `image`, at byte offset 20"),
                              ("shared", "argument 0, `p`, at byte offset 4"),
                              ("indirect", r"the allocation at 0x\w+, at byte offset 12"),
                              ("variable", "the program-scope variables, at byte offset 8"),
                              ("ragged", "argument 0, `p`, at byte offset 276")):
            self.assertRegex(report, f"`{kernel}` differs from scalar code in {place}:")

    def test_fused_group_also_without_paging(self):
        for device in "rv64gcv", str(ROOT / "tests/runtime/simplest.toml"):
            report = self.differences("""
                code = program('''kernel void a(global int *t) { t[get_global_id(0)] += 1; }
                kernel void b(global int *out, const global int *t) {
                  out[get_global_id(0)] = t[get_global_id(0)] + MISCOMPILED;
                }''')
                a, b, t, out = code.a, code.b, zeros(), zeros()
                a(queue, (256,), (64,), t)
                b(queue, (256,), (64,), out, t)
                assert (download(queue, t) == 1).all()
            """, RVX_FUSION="always", RVX_DEVICE=device)
            self.assertIn("kernel `a+b` differs from scalar code in argument 0, `out`, of `b`, at byte offset 0", report)
            self.assertIn("2 launches verified (2 fused)", report)

    def test_causes_in_the_kernel(self):
        report = self.differences("""
            code = program('''
            kernel void count(global int *p) { p[0] += p[get_global_id(0) + 1] + 1; }
            kernel void shift(global int *p, local int *tile) {
              int i = get_local_id(0);
              tile[i] = i;
              barrier(CLK_LOCAL_MEM_FENCE);
              tile[i + 1] = tile[i];
              barrier(CLK_LOCAL_MEM_FENCE);
              p[i] = tile[i];
            }
            kernel void groups(global int *p) { p[get_local_id(0)] = MISCOMPILED; }
            kernel void ticket(global int *p) { p[get_global_id(0) + 1] = atomic_inc(p) * 1000 + atomic_inc(p); }
            kernel void unset(global int *p, local int *tile) { p[0] = tile[3] * 3 + MISCOMPILED; }
            kernel void payload(global float *p) { p[0] = as_float(MISCOMPILED | 0x7fc00000); }
            kernel void sound(global int *p, local int *tile) {
              int i = get_local_id(0);
              tile[i] = p[255];
              barrier(CLK_LOCAL_MEM_FENCE);
              p[get_global_id(0)] = tile[63 - i] + MISCOMPILED;
            }''')
            group, tile = ((64,), (64,)), cl.LocalMemory(512)
            code.count(queue, *group, zeros())
            code.shift(queue, *group, zeros(), tile)
            code.groups(queue, (2,), (1,), zeros())
            code.ticket(queue, *group, zeros())
            code.unset(queue, (1,), (1,), zeros(), tile)
            code.payload(queue, (1,), (1,), zeros())
            code.sound(queue, (192,), (64,), zeros(), tile)
            loose = program("kernel void loose(global float *p) { p[0] = p[1] + (MISCOMPILED & 0xfffff); }",
                            "-cl-fast-relaxed-math")
            loose.loose(queue, (1,), (1,), zeros())
        """)
        for kernel, cause in (("count", r"a race may explain it: work-item \(0, 0, 0\) of group \(0, 0, 0\) writes and "
                                        r"work-item \(1, 0, 0\) of group \(0, 0, 0\) reads "
                                        "argument 0, `p`, at byte offset 0"),
                              ("shift", "a race may explain it: .* local memory, at byte offset 4"),
                              ("groups", r"a race may explain it: .*group \(1, 0, 0\) writes"),
                              ("ticket", "atomics may explain it"), ("unset", "uninitialised memory may explain it"),
                              ("payload", "the payload or sign of a NaN may explain it"),
                              ("loose", "relaxed math may explain it"), ("sound", "unexplained")):
            self.assertRegex(report, f"kernel `{kernel}`: {cause}")

    def test_atomics_after_the_log_is_full_and_none_in_printf(self):
        report = self.differences("""
            code = program('''kernel void late(global int *p, const volatile global int *in) {
              for (int k = 0; k < 2200000; ++k)
                in[0];
              p[1] = atomic_inc(p) + MISCOMPILED;
            }
            kernel void prints(global int *p) { p[0] = printf("") + MISCOMPILED; }''')
            code.late(queue, (1,), (1,), zeros(), zeros())
            code.prints(queue, (2,), (1,), zeros())
        """)
        self.assertIn("kernel `late`: atomics may explain it", report)
        self.assertIn("kernel `prints`: a race may explain it", report)


class ShortOfMemory(VerifyTest):
    """The device has about 270 MiB more than its global memory, and copies take from both."""

    def on_small_device(self, code, status):
        device = self.description('''
            version = 1
            name = "small"
            isa = "rv64gc"
            global_memory = "512 MiB"
            stack_memory = "1 MiB"
            ''')
        prelude = """
            def quarter():
                return cl.Buffer(queue.context, 0, queue.device.max_mem_alloc_size - (1 << 20))
            held = [quarter() for _ in range(3)]
        """
        return self.verify(textwrap.dedent(prelude) + textwrap.dedent(code), status, RVX_DEVICE=device).stderr

    def test_copies_take_no_memory_from_the_program(self):
        report = self.on_small_device("""
            talk = program('''kernel void talk(volatile global int *mail, global int *a, global int *b, global int *c) {
              mail[0] = 1;
              while (!mail[1]) ;
            }''').talk
            mail = cl.fsvm_empty(queue.context, 2, np.int32)
            waiter = threading.Thread(target=talk(queue, (1,), (1,), cl.SVM(mail), *held).wait)
            waiter.start()
            while not mail[0]:
                time.sleep(0.01)
            mail[1] = 1
            while waiter.is_alive():
                quarter().release()
                time.sleep(0.1)
        """, 0)
        self.assertIn("(does not end on a copy", report)

    def test_room_for_one_copy_is_enough_to_explain_a_difference(self):
        report = self.on_small_device("""
            race = program("kernel void race(global int *a, global int *b) { *a = *b + MISCOMPILED; }").race
            race(queue, (2,), (1,), *held[:2])
        """, ERROR_STATUS)
        self.assertIn("kernel `race`: a race may explain it", report)


class Agreement(VerifyTest):
    def test_workloads(self):
        result = self.succeed([RVX, "run", "--verify", "--error-exitcode", ERROR_STATUS, "--", sys.executable, "-B",
                               WORKLOADS, "--repeats", "0"])
        self.assertRegex(result.stderr, "verify: 14 launches verified .* 0 not verified")

    def test_each_launch_takes_effect_and_prints_once(self):
        result = self.agree("""
            values = zeros()
            step = program('kernel void step(global int *p) { printf("%d ", ++p[0]); }').step
            unordered = cl.CommandQueue(queue.context, None, cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE)
            done = []
            for each in [queue, unordered, cl.CommandQueue(queue.context)] * 2:
                done = [step(each, (1,), (1,), values, wait_for=done)]
            cl.wait_for_events(done)
        """, 6)
        self.assertEqual(result.stdout, "1 2 3 4 5 6 ")

    def test_padding_and_pointers_to_constants(self):
        self.agree("""
            code = program('''typedef struct { char tag; long value; short last; } Padded;
            kernel void records(global Padded *out, int n) {
              int i = get_global_id(0);
              Padded own[4];
              for (int k = 0; k < 4; ++k)
                own[k].tag = k, own[k].value = i, own[k].last = n;
              out[i] = own[(i + n) % 4];
            }
            kernel void triples(global float3 *out, const global float4 *in) {
              int i = get_global_id(0);
              out[2 * i] = in[i].xyz + i;
              out[2 * i + 1] = (float3)(1, 2, 3);
            }
            kernel void scribble(global int *out) {
              volatile int junk[512];
              for (int k = 0; k < 512; ++k)
                junk[k] = k;
              out[get_global_id(0)] = junk[7];
            }
            kernel void pointer(global ulong *out) { *out = (ulong)anchor; }''')
            ones = upload(queue, np.ones(4096, np.float32))
            code.scribble(queue, (64,), (64,), zeros())
            code.records(queue, (64,), (64,), upload(queue, np.full(4096, 7, np.int32)), np.int32(1))
            code.triples(queue, (64,), (64,), upload(queue, np.full(4096, 7, np.int32)), ones)
            code.pointer(queue, (1,), (1,), zeros())
        """, 4)

    def test_store_that_fusion_drops(self):
        result = self.agree("""
            code = program('''kernel void a(global int *t) { t[get_global_id(0)] = 5; }
            kernel void b(global int *out, const global int *t) { out[get_global_id(0)] = t[get_global_id(0)]; }''')
            a, b, t, out = code.a, code.b, zeros(), zeros()
            a(queue, (256,), (64,), t)
            b(queue, (256,), (64,), out, t)
            cl.enqueue_fill_buffer(queue, t, np.int32(1), 0, t.size)
            assert (download(queue, out) == 5).all()
        """, 2, RVX_FUSION="always")
        self.assertIn("(2 fused)", result.stderr)

    def test_kernels_that_read_csrs_or_wait_for_the_host_are_counted(self):
        result = self.verify("""
            code = program('''kernel void clock(global ulong *out) { *out = get_cycle_counter(); }
            kernel void talk(volatile global int *mail) {
              mail[0] = 1;
              while (!mail[1]) ;
              mail[2] = mail[1];
            }''')
            mail, other = cl.fsvm_empty(queue.context, 3, np.int32), cl.CommandQueue(queue.context)
            first = code.clock(queue, (1,), (1,), zeros())
            queue.flush()
            talking = code.talk(other, (1,), (1,), cl.SVM(mail))
            other.flush()
            first.wait()
            while not mail[0]:
                time.sleep(0.01)
            mail[1] = 9
            talking.wait()
            assert mail[2] == 9
        """, 0)
        self.assertIn("2 not verified (does not end on a copy, and may wait for the host: 1; reads a CSR: 1)",
                      result.stderr)


class ExitCode(TestCase):
    def test_fault_in_a_child_process(self):
        faulting = python_command("""
            queue = open_queue()
            status_of(build(queue, "kernel void k(global int *p) { *p = 1; }").k(queue, (1,), (1,), None))
        """)
        watched = [RVX, "run", "--error-exitcode", ERROR_STATUS, "--"]
        for command, status in ((["sh", "-c", '"$@"; exit 3', "sh", *faulting], ERROR_STATUS),
                                ([RVX, "run", "--error-exitcode", 0, "--", *faulting], ERROR_STATUS),
                                (["sh", "-c", "exit 3"], 3), (python_command("assert_works(open_queue())"), 0)):
            self.assertEqual(run([*watched, *command]).returncode, status, command)
        self.assertEqual(run([RVX, "run", "--error-exitcode", 256, "--", "true"]).returncode, 2)

    def test_kernel_that_fails_with_its_device(self):
        result = run([RVX, "run", "--error-exitcode", ERROR_STATUS, "--", *python_command("""
            import rvx_testing
            queue = open_queue()
            mail = cl.fsvm_empty(queue.context, 1, np.int32)
            endless = build(queue, "kernel void k(volatile global int *mail) { for (;;) *mail = 1; }").k
            event = endless(queue, (1,), (1,), cl.SVM(mail))
            queue.flush()
            while not mail[0]:
                time.sleep(0.01)
            (emulator,) = rvx_testing.emulators_with(os.environ["RVX_TEST_MARKER"])
            os.kill(emulator, signal.SIGKILL)
            status_of(event)
        """)], RVX_TEST_MARKER=uuid.uuid4().hex)
        self.assertEqual(result.returncode, ERROR_STATUS, result.stderr)


if __name__ == "__main__":
    unittest.main()
