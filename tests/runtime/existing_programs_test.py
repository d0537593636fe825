"""What programs that were written for other devices need: to find this one, and to have their faults noticed."""

import shutil
import signal
import subprocess
import unittest

from rvx_testing import BUILD, RVX, TestCase, python_command, run

DESCRIBE = """
    platform, = (each for each in cl.get_platforms() if "rvx" in each.name)
    gpus = [len(platform.get_devices(cl.device_type.GPU)) for _ in range({questions})]
    device, = platform.get_devices()
    print(sum(gpus), device.type == cl.device_type.GPU, "pocl" in device.version.lower())
"""
FAULTS = """
    queue = open_queue()
    program = build(queue, "kernel void poke(global int *p) { *p = 1; }\\n"
                           "kernel void peek(global int *p, global int *q) { *p = *q; }")
    poke, fine = program.poke, upload(queue, np.zeros(1, np.int32))
    for _ in range(25):
        poke(queue, (1,), (1,), None)
    program.peek(queue, (1,), (1,), fine, None)
    queue.finish()
    os._exit(0)
"""


class DeviceType(TestCase):
    def describe(self, *options, questions=2, **environment):
        result = self.succeed([RVX, "run", *options, "--", *python_command(DESCRIBE.format(questions=questions))],
                              **environment)
        return result.stdout.strip(), result.stderr

    def test_asking_for_a_gpu_in_vain_names_the_cure_once(self):
        answer, log = self.describe()
        self.assertEqual(answer, "0 False True")
        self.assertRegex(log, r"\A[^\n]*RVX_DEVICE_TYPE=gpu[^\n]*\n\Z")
        self.assertEqual(self.describe(questions=0), ("0 False True", ""))

    def test_variable_and_key(self):
        self.assertEqual(self.describe(RVX_DEVICE_TYPE=" GPU "), ("2 True False", ""))
        device = self.description('version = 1\nisa = "rv64gc"\ntype = "Gpu"')
        self.assertEqual(self.describe(RVX_DEVICE=device), ("2 True False", ""))
        self.assertEqual(self.describe(RVX_DEVICE=device, RVX_DEVICE_TYPE="accelerator")[0], "0 False True")

    def test_wrong_types_are_named(self):
        for result in (run([RVX, "info"], RVX_DEVICE_TYPE="cpu"), run([RVX, "info", "--set", "type=cpu"])):
            self.assertEqual(result.returncode, 1)
            self.assertRegex(result.stderr, "accelerator.*gpu")

    def test_loader_that_sorts_platforms_is_not_taken_for_the_program(self):
        vendors = self.folder()
        shutil.copy(BUILD / "etc/OpenCL/vendors/pocl-rvx.icd", vendors)
        shutil.copy("/etc/OpenCL/vendors/pocl.icd", vendors)
        for questions in 0, 1:
            result = self.python(DESCRIBE.format(questions=questions), OCL_ICD_VENDORS=str(vendors))
            self.assertEqual(result.stderr.count("RVX_DEVICE_TYPE"), questions, result.stderr)


class Summary(TestCase):
    def test_repeats_are_folded_and_counted_over_all_processes(self):
        scratch = self.folder()
        command = [RVX, "run", "--", "sh", "-c", '"$@" && "$@"', "sh", *python_command(FAULTS)]
        log = self.succeed(command, TMPDIR=str(scratch)).stderr
        self.assertEqual(log.count("in work-group"), 4, log)
        self.assertEqual(log.splitlines()[-3:], [
            "rvx: 50 launches: kernel `poke` failed at program.cl:1: invalid write",
            "rvx: 2 launches: kernel `peek` failed at program.cl:2: invalid read",
            "rvx: summary: 52 launches failed or differed, so the program's results may be wrong"])
        self.assertEqual(list(scratch.iterdir()), [])

    def test_nothing_is_folded_where_no_summary_follows(self):
        self.assertEqual(self.python(FAULTS).stderr.count("in work-group"), 26)

    def test_signals_pass_both_ways(self):
        self.assertEqual(run([RVX, "run", "--", "sh", "-c", "kill $$"]).returncode, -signal.SIGTERM)
        waiting = "import signal; signal.signal(signal.SIGUSR1, lambda *_: exit(7)); print(flush=True); input()"
        with subprocess.Popen([RVX, "run", "--", "python3", "-c", waiting], stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE) as program:
            program.stdout.readline()
            program.send_signal(signal.SIGUSR1)
            self.assertEqual(program.wait(120), 7)


if __name__ == "__main__":
    unittest.main()
