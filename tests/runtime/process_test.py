"""The runtime as a guest in the application's process: hangs, a dead device, signals, fork and exit."""

import os
import signal
import subprocess
import unittest
import uuid

from rvx_testing import TestCase, emulators_with, eventually, python_command

FIND_EMULATOR = """
import rvx_testing
def emulator():
    (pid,) = rvx_testing.emulators_with(os.environ["RVX_TEST_MARKER"])
    return pid
"""
SMALL_DEVICE = 'version = 1\nname = "small"\nisa = "rv64gc"\nglobal_memory = "128M"\nstack_memory = "1M"\n'


class Process(TestCase):
    def setUp(self):
        self.marker = uuid.uuid4().hex

    def with_emulator(self, code, **environment):
        return self.python(f"exec({FIND_EMULATOR!r})\nif True:{code}", RVX_TEST_MARKER=self.marker, **environment)

    def start_spinning(self):
        process = self.enterContext(subprocess.Popen(python_command("""
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            queue = open_queue()
            event = build(queue, SPIN).spin(queue, (2,), (1,), upload(queue, np.int32([0])))
            print("spinning", flush=True)
            event.wait()
            """), stdout=subprocess.PIPE, env=os.environ | {"RVX_TEST_MARKER": self.marker}, start_new_session=True))
        self.addCleanup(process.kill)
        self.assertEqual(process.stdout.readline(), b"spinning\n")
        self.assertEqual(len(emulators_with(self.marker)), 1)
        return process

    def assert_no_emulator(self):
        self.assertTrue(eventually(lambda: not emulators_with(self.marker)))

    def test_sigkill_leaves_no_emulator(self):
        self.start_spinning().kill()
        self.assert_no_emulator()

    def test_ctrl_c_ends_an_application_that_waits_for_an_endless_kernel(self):
        process = self.start_spinning()
        os.killpg(process.pid, signal.SIGINT)
        self.assertEqual(process.wait(20), -signal.SIGINT)
        self.assert_no_emulator()

    def test_timeout_stops_an_endless_kernel_and_names_its_line(self):
        result = self.python("""
            queue = open_queue()
            assert status_of(build(queue, SPIN).spin(queue, (4,), (1,), upload(queue, np.int32([0])))) < 0
            assert_works(queue)
            """, RVX_TIMEOUT="1.5")
        self.assertRegex(result.stderr, r"kernel `spin` failed at \S+:2, .*stopped after 1.5 s")

    def test_killed_emulator_fails_pending_commands_and_keeps_a_full_memory(self):
        result = self.with_emulator("""
            queue = open_queue()
            program, flag = build(queue, SPIN), upload(queue, np.int32([1]))
            program.spin(queue, (1,), (1,), flag).wait()
            full = []
            for words in (1 << 22, 1 << 16, 1 << 10):
                try:
                    while True:
                        full.append(upload(queue, np.full(words, len(full), np.int32)))
                except cl.MemoryError:
                    pass
            cl.enqueue_copy(queue, flag, np.int32([0]))
            pending = [program.spin(queue, (1,), (1,), flag) for _ in range(100)]
            pending.append(cl.enqueue_fill_buffer(queue, full[0], np.int32(-1), 0, 4))
            os.kill(emulator(), signal.SIGKILL)
            assert all(status_of(event) < 0 for event in pending)
            cl.enqueue_copy(queue, flag, np.int32([1]))
            assert status_of(program.spin(queue, (1,), (1,), flag)) == 0
            assert all((download(queue, buffer) == number).all() for number, buffer in enumerate(full))
            """, RVX_DEVICE=self.description(SMALL_DEVICE))
        self.assertEqual(result.stderr.count("pocl-rvx:"), 1, result.stderr)

    def test_stopped_emulator_is_caught_by_the_timeout(self):
        self.with_emulator("""
            queue = open_queue()
            program, flag = build(queue, SPIN), upload(queue, np.int32([1]))
            os.kill(emulator(), signal.SIGSTOP)
            assert status_of(program.spin(queue, (1,), (1,), flag)) < 0
            assert_works(queue)
            """, RVX_TIMEOUT="1.5")
        self.assert_no_emulator()

    def test_idle_device_and_queues_use_no_processor_time(self):
        self.with_emulator("""
            def seconds_used(pid):
                return sum(int(open(f"/proc/{pid}/task/{task}/schedstat").read().split()[0])
                           for task in os.listdir(f"/proc/{pid}/task")) / 1e9
            queue = open_queue()
            assert_works(queue)
            time.sleep(1)
            pids = emulator(), os.getpid()
            before = sum(map(seconds_used, pids))
            time.sleep(2)
            assert sum(map(seconds_used, pids)) - before < 0.02
            """)

    def test_no_signal_handlers_and_no_descriptors_for_children(self):
        self.python("""
            import subprocess
            def handled():
                (line,) = (line for line in open("/proc/self/status") if line.startswith("SigCgt"))
                return int(line.split()[1], 16) & ~(3 << 31)  # the C library keeps two signals for its threads
            def inherited():
                return subprocess.check_output(["ls", "/proc/self/fd"], close_fds=False)
            before = handled(), inherited()
            assert_works(open_queue())
            assert (handled(), inherited()) == before
            """)

    def test_fork_and_exec_leave_the_parent_working(self):
        self.with_emulator("""
            queue = open_queue()
            assert_works(queue)
            for end in (lambda: os._exit(0), lambda: os.execv("/bin/true", ["true"]), lambda: sys.exit(0)):
                child = os.fork()
                if child == 0:
                    end()
                assert os.waitpid(child, 0)[1] == 0
                assert_works(queue)
            os.execv("/bin/true", ["true"])
            """)
        self.assert_no_emulator()

    def test_child_forked_with_work_in_flight_gets_errors_and_exits(self):
        result = self.python("""
            def refuses(call):
                try:
                    call()
                except cl.Error:
                    return True
            queue, busy = open_queue(), open_queue()
            program, flag = build(queue, SPIN), upload(queue, np.int32([0]))
            other, done = upload(busy, np.int32([5])), cl.enqueue_marker(queue)
            done.wait()
            pending = [program.spin(queue, (1,), (1,), flag) for _ in range(100)]
            def take_locks():
                while pending:
                    download(busy, other)
            thread = threading.Thread(target=take_locks)
            thread.start()
            for _ in range(5):
                if os.fork() == 0:
                    signal.alarm(100)
                    assert status_of(done) == 0 and status_of(pending[-1]) < 0 and queue.device.name
                    assert all(map(refuses, (queue.finish, busy.flush, lambda: download(busy, other),
                                             lambda: program.spin(queue, (1,), (1,), flag),
                                             lambda: upload(queue, np.int32([1])), lambda: assert_works(open_queue()))))
                    other.release()
                    sys.exit(0)
                assert os.wait()[1] == 0
            last, pending = pending[-1], []
            thread.join()
            cl.enqueue_copy(cl.CommandQueue(queue.context), flag, np.int32([1]))
            assert status_of(last) == 0 and download(busy, other) == [5]
            """)
        self.assertIn("forked from", result.stderr)

    def test_listing_platforms_starts_no_device_so_a_child_may(self):
        self.python("""
            assert "cl_khr_command_buffer" in cl.get_platforms()[0].extensions
            if os.fork() == 0:
                assert_works(open_queue())
                sys.exit(0)
            assert os.wait()[1] == 0
            """)

    def test_exit_with_work_in_flight(self):
        self.with_emulator("""
            import ctypes
            queue = open_queue()
            program, flag = build(queue, SPIN), upload(queue, np.int32([0]))
            events = [program.spin(queue, (2,), (1,), flag) for _ in range(200)]
            ctypes.CDLL(None).exit(0)
            """)
        self.assert_no_emulator()

    def test_device_outlives_the_thread_that_opened_it(self):
        self.with_emulator("""
            queues = []
            def open_and_use():
                queues.append(open_queue())
                assert_works(queues[0])
            thread = threading.Thread(target=open_and_use)
            thread.start()
            thread.join()
            first = emulator()
            time.sleep(0.3)
            assert_works(queues[0])
            assert emulator() == first
            """)

    def test_freed_memory_goes_back_to_the_host(self):
        self.python("""
            def resident_mib():
                return int(open("/proc/self/statm").read().split()[1]) * 4096 >> 20
            queue = open_queue()
            before = resident_mib()
            buffer = cl.Buffer(queue.context, 0, 256 << 20)
            cl.enqueue_fill_buffer(queue, buffer, np.int32(1), 0, buffer.size).wait()
            assert resident_mib() - before > 200
            buffer.release()
            assert resident_mib() - before < 32
            """)

    def test_no_file_is_left_behind(self):
        folder = self.folder()
        self.python(f"os.chdir({str(folder)!r}); assert_works(open_queue())", TMPDIR=str(folder))
        self.assertEqual(list(folder.iterdir()), [])


if __name__ == "__main__":
    unittest.main()
