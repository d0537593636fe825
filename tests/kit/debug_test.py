"""`rvx debug`, with a scripted gdb."""

import os
import pty
import re
import select
import unittest

from rvx_testing import BUILD, RVX, TestCase, python_command, run

TWO_PROGRAMS = '''
queue = open_queue()
assert_works(queue)
queue = open_queue()
data = upload(queue, np.arange(32, dtype=np.int32))
build(queue, """int square(int x) {
  int result = x * x;
  return result;
}
kernel void late(global int *data, int bias) {
  local int shared[8];
  int i = get_global_id(0), big[4096];
  shared[i % 8] = big[4095] = data[i] + bias;
  barrier(CLK_LOCAL_MEM_FENCE);
  int other = square(shared[7 - i % 8]);
  data[i] = other;
}""").late(queue, (32,), (8,), data, np.int32(100))
print("result", download(queue, data)[19], flush=True)
sys.exit(7)
'''

FAULT = '''
queue = open_queue()
event = build(queue, """kernel void bad(global int *data, global int *nowhere) {
  int i = get_global_id(0), twice = 2 * i;
  global int *target = i == 21 ? nowhere : data;
  target[i] = twice;
  data[i] += 1;
}""").bad(queue, (32,), (4,), upload(queue, np.zeros(32, np.int32)), None)
print("status", status_of(event), flush=True)
assert_works(queue)
print("went on")
'''
TWO_HARTS = ["--set", "clusters=1", "--set", "cores=2"]


def debug(commands, program, *options, **environment):
    script = [word for command in commands for word in ("--ex", command)]
    return run([RVX, "debug", "--batch", *options, *script, "--", *program], **environment)


def printed(result):
    return re.findall(r"^\$\d+ = (.*)", result.stdout, re.MULTILINE)


class Debug(TestCase):
    def test_break_on_a_name_on_every_preset(self):
        for device in ["rv64gcv", "rv64gc", "rv64imafv"]:
            with self.subTest(device):
                result = debug(["break vecadd", "continue", "backtrace", "print local_id", "delete", "continue"],
                               [BUILD / "examples/vecadd"], "--device", device, TMPDIR=str(self.folder()))
                self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
                self.assertRegex(result.stdout, r"#0  vecadd \(a=0x\w+, b=0x\w+, sum=0x\w+.*program.cl:\d")
                self.assertEqual(printed(result), ["{0, 0, 0}"])
                self.assertIn("vecadd: ok", result.stdout)

    def test_a_line_of_a_program_that_is_not_yet_built(self):
        result = debug(["break program.cl:10 if global_id[0] == 19", "continue", "print i", "print bias",
                        "print local_id", "print group_id", "print shared", "print big[4095]", "list 5,5", "delete",
                        "step", "next", "print result", "finish", "next", "print other", "set var other = 5"],
                       python_command(TWO_PROGRAMS))
        everything = result.stdout + result.stderr
        self.assertEqual(printed(result), ["19", "100", "{3, 0, 0}", "{2, 0, 0}",
                                           "{116, 117, 118, 119, 120, 121, 122, 123}", "119", "14400", "14400"],
                         everything)
        self.assertIn("kernel void late(global int *data, int bias) {", result.stdout)
        self.assertIn("square (x=120)", result.stdout)
        self.assertIn("result 5", result.stdout)
        self.assertEqual(result.returncode, 7, everything)

    def test_a_script_file_and_a_device_without_paging(self):
        device = self.description('version = 1\nname = "simplest"\nisa = "rv64gc"\npaging = false\n'
                                  'host_mapping = false\nglobal_memory = "256M"\nstack_memory = "1M"\n')
        script = self.folder() / "script"
        script.write_text("break late\ncontinue\nprint bias\n")
        result = debug([], python_command(TWO_PROGRAMS), "-x", script, "--device", device)
        self.assertEqual(printed(result), ["100"], result.stdout + result.stderr)
        self.assertIn("result 14400", result.stdout)

    def assert_stops_at_the_fault(self, before, after, *options):
        result = debug([*before, "print twice", "print global_id", "print data[20]", *after], python_command(FAULT),
                       *TWO_HARTS, *options)
        everything = result.stdout + result.stderr
        self.assertRegex(result.stdout, r"a fault: an invalid write at address 0x54.\s+#0 .*bad \(.*program.cl:4\n"
                                        r"4\s+target\[i\] = twice;", everything)
        self.assertEqual(printed(result), ["42", "{21, 0, 0}", "41"], everything)
        self.assertRegex(result.stdout, r"(?s)status -5.*went on", everything)
        self.assertEqual(result.stdout.count("at a fault"), 1)

    def test_a_fault_stops_with_its_line_and_variables(self):
        self.assert_stops_at_the_fault(["continue"], ["continue"])
        self.assert_stops_at_the_fault(["continue"], [], "--set", "paging=false")

    def test_a_fault_in_a_helper_shows_the_line_that_called_it(self):
        result = debug(["continue", "continue"], python_command('''
            queue = open_queue()
            status_of(build(queue, """typedef struct { int words[999]; } Large;
              kernel void copy(global int *out, global Large *nowhere) {
                Large own = *nowhere;
                *out = own.words[*out];
              }""").copy(queue, (1,), None, upload(queue, np.zeros(1, np.int32)), None))
            '''))
        self.assertRegex(result.stdout, r"#1 .* in copy \(.*program.cl:3\n")
        self.assertRegex(result.stderr, r"failed at .*program.cl:3,")

    def test_next_over_a_faulting_line_on_two_harts(self):
        self.assert_stops_at_the_fault(["break program.cl:4 if i == 21", "continue", "delete", "next"], ["next"])

    def test_ctrl_c_at_a_terminal_stops_the_device_and_not_the_program(self):
        program = python_command("""
            queue = open_queue()
            build(queue, SPIN).spin(queue, (1,), None, upload(queue, np.zeros(1, np.int32))).wait()
            print("released", 6 * 7)
            """)
        child, terminal = pty.fork()
        if child == 0:
            os.execve(RVX, [RVX, "debug", "--", *program], os.environ | {"TERM": "dumb"})
        self.addCleanup(os.close, terminal)

        def type_and_expect(keys, wanted):
            os.write(terminal, keys)
            seen = b""
            while not re.search(wanted, seen, re.DOTALL):
                self.assertTrue(select.select([terminal], [], [], 120)[0], seen)
                seen += os.read(terminal, 4096)

        type_and_expect(b"", rb"\(gdb\) ")
        type_and_expect(b"tbreak spin\ncontinue\n", rb"spin \(flag=0x.*\(gdb\) ")
        type_and_expect(b"set $flag = flag\ncontinue\n", rb"Continuing")
        # gdb loses a Ctrl-C that comes while it is still resuming the device, so press it until there is an answer.
        answer = b""
        for _ in range(60):
            if b"SIGINT" in answer:
                break
            if not select.select([terminal], [], [], 2)[0]:
                os.write(terminal, b"\x03")
            else:
                answer += os.read(terminal, 4096)
        self.assertIn(b"SIGINT", answer)
        type_and_expect(b"thread 1\nset var *$flag = 1\ncontinue\n", rb"released 42.*\(gdb\) ")
        os.write(terminal, b"quit\n")
        self.assertEqual(os.waitpid(child, 0)[1], 0)

    def test_nothing_to_debug(self):
        for program, options, status, message in [
                (["sh", "-c", "exit 3"], [], 3, "without running a kernel"),
                (["/nonexistent"], [], 127, "cannot run"),
                (["true"], ["--gdb", "no-such-gdb"], 1, "gdb-multiarch"),
                ([BUILD / "examples/vecadd"], ["--gdb", "true"], 1, "did not attach"),
                (["true"], ["--set", "attach.memory=m", "--set", "attach.doorbell=d"], 1, "attaches to one"),
                (["true"], ["--set", "backend=accel"], 1, "cannot debug this device"),
                (["true"], ["--device", "rv64gc,rv64gc"], 1, "one device")]:
            result = debug([], program, *options)
            self.assertEqual(result.returncode, status, result.stderr)
            self.assertIn(message, result.stderr)


if __name__ == "__main__":
    unittest.main()
