"""The QEMU transport as a guest in someone else's process."""
import os
import pathlib
import resource
import shutil
import signal
import socket
import sys
import unittest

from scenarios import BUILD, PATIENCE, QEMU, ScenarioTest, is_running


class HostProcess(ScenarioTest):
    def expect_end(self, process, emulator, status):
        self.assertEqual(process.wait(PATIENCE), status)
        self.eventually(lambda: not os.path.exists(f"/proc/{emulator}"))

    def test_awkward_applications_keep_their_device_and_leave_nothing(self):
        self.environment["TMPDIR"] = str(self.folder)
        for scenario in ("exit-in-flight", "opener-ends", "forks", "forks-first", "minds-children", "leaves-no-trace",
                         "without-standard-streams"):
            with self.subTest(scenario):
                self.expect_end(*self.start(scenario, cwd=self.folder), 0)
                self.assertEqual(list(self.folder.iterdir()), [])

    def test_an_idle_emulator_has_gone_when_the_application_has(self):
        process, emulator = self.start("plain")
        self.assertEqual(process.wait(), 0)
        self.assertFalse(os.path.exists(f"/proc/{emulator}"))

    def test_sigkill_takes_the_emulator_and_its_supervisor_along(self):
        process, emulator = self.start("endless")
        supervisor = int(pathlib.Path(f"/proc/{emulator}/stat").read_text().rpartition(") ")[2].split()[1])
        os.kill(emulator, signal.SIGSTOP)
        process.kill()
        self.expect_end(process, emulator, -signal.SIGKILL)
        self.eventually(lambda: not is_running(supervisor))

    def test_exec_ends_the_emulator(self):
        process, emulator = self.start("exec-in-flight")
        self.eventually(lambda: not is_running(emulator))
        self.assertEqual(process.communicate("still here")[0], "still here")

    def test_ctrl_c_ends_an_application_that_waits(self):
        process, emulator = self.start("endless", process_group=0,
                                       preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        os.killpg(process.pid, signal.SIGINT)
        self.expect_end(process, emulator, -signal.SIGINT)

    def test_ctrl_c_leaves_the_device_to_an_application_that_handles_it(self):
        process, emulator = self.start("handles-interrupt", process_group=0)
        os.killpg(process.pid, signal.SIGINT)
        self.expect_end(process, emulator, 0)

    def test_the_emulator_holds_none_of_the_applications_descriptors(self):
        reader, writer = os.pipe()
        self.addCleanup(os.close, reader)
        _, emulator = self.start("hold-device", pass_fds=[writer])
        os.close(writer)
        held = [os.readlink(entry) for entry in pathlib.Path(f"/proc/{emulator}/fd").iterdir()]
        self.assertNotIn(os.readlink(f"/proc/self/fd/{reader}"), held)

    def test_a_limit_on_address_space_gives_a_smaller_device(self):
        self.skip_with_sanitizers()
        for gib in (3, 8):
            limit = (gib << 30, gib << 30)
            self.expect_end(*self.start("plain", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, limit)), 0)

    def test_the_emulator_is_not_bound_as_the_thread_that_started_it(self):
        _, emulator = self.start("bound-opener")
        self.assertEqual(os.sched_getaffinity(emulator), os.sched_getaffinity(0))

    def test_two_harts_get_different_cores(self):
        if len(os.sched_getaffinity(0)) < 2:
            self.skipTest("there is one core")
        self.environment["RVX_DEVICE"] = str(pathlib.Path(__file__).with_name("devices") / "extended.toml")
        _, emulator = self.start("queue-and-pause")
        cores = {(thread / "comm").read_text().strip(): os.sched_getaffinity(int(thread.name))
                 for thread in pathlib.Path(f"/proc/{emulator}/task").iterdir()}
        self.assertEqual(cores["CPU 0/TCG"] & cores["CPU 1/TCG"], set())

    def test_the_gdb_stub_answers_on_its_socket(self):
        path = self.folder / "gdb.sock"
        self.environment["RVX_GDB_SOCKET"] = str(path)
        process, _ = self.start("hold-device")
        with socket.socket(socket.AF_UNIX) as stub:
            stub.settimeout(PATIENCE)
            stub.connect(str(path))
            stub.sendall(b"$qSupported#37")
            reply = b""
            while b"PacketSize" not in reply:
                received = stub.recv(4096)
                self.assertTrue(received, reply)
                reply += received
        process.kill()
        self.eventually(lambda: not path.exists())


class PluginInterfaces(ScenarioTest):
    def ask(self, refusals):
        """Why a QEMU that refuses the counter in these ways counts nothing, and which interfaces it was offered."""
        program, given = self.folder / "qemu", self.folder / "given"
        given.write_text("")
        program.write_text(f"""#!{sys.executable}
import os, re, sys
for interface in re.findall(r"qemu-counter-(.)", " ".join(sys.argv)):
    print(interface, end="", file=open({str(given)!r}, "a"), flush=True)
    sys.exit({refusals!r}[int(interface)])
os.execv({str(QEMU)!r}, sys.argv)
""")
        program.chmod(0o755)
        self.environment.update(RVX_QEMU=str(program), RVX_PROFILE="on")
        process, _ = self.start("says-why-no-counters")
        return process.stdout.read(), given.read_text()

    def test_each_refusal_has_its_reason(self):
        at_least = "plugin requires API version 4, but this QEMU supports only a minimum version of {}".format
        for refusals, reason, given in (
                ({4: "plugin requires API version 4, but this QEMU supports only up to version 1"}, "too old", "4"),
                ({4: at_least(9)}, "too new.* version 9 or later, and this release knows up to 7; run", "4"),
                ({4: at_least(7), 7: "unknown plugin interface 8"}, "too new.* version 8 ", "47"),
                ({4: at_least(7), 7: at_least(7)}, "cannot load the counter", "47"),
                ({4: "plugin interface not enabled in this build"}, "cannot load the counter .*not enabled", "4")):
            with self.subTest(refusals):
                said, tried = self.ask(refusals)
                self.assertRegex(said, reason)
                self.assertEqual(tried, given)


class Refusals(ScenarioTest):
    def test_qemu_is_missing(self):
        self.environment["RVX_QEMU"] = str(self.folder / "absent")
        self.assertRegex(self.refusal(), "RVX_QEMU names .*absent.*set it to")

    def test_qemu_is_nowhere(self):
        (self.folder / "lib").mkdir()
        shutil.copy(BUILD / "lib/librvx-kmd.so.1", self.folder / "lib")
        shutil.copytree(BUILD / "share/pocl-rvx/devices", self.folder / "share/pocl-rvx/devices")
        self.environment.update(RVX_QEMU="", PATH=str(self.folder), LD_LIBRARY_PATH=str(self.folder / "lib"))
        self.assertRegex(self.refusal(), "qemu-system-riscv64 is not in PATH; install")

    def test_qemu_fails(self):
        program = self.folder / "qemu"
        self.environment["RVX_QEMU"] = str(program)
        for content, reason in (("#!/bin/sh\necho no >&2; echo luck >&2; exit 1\n", "did not start.*no luck"),
                                ("not a program", "cannot run .*Exec format error")):
            program.write_text(content)
            program.chmod(0o755)
            self.assertRegex(self.refusal(), reason)

    def test_the_description_is_wrong(self):
        self.environment["RVX_DEVICE"] = "rv64gcx"
        self.assertRegex(self.refusal(), "RVX_DEVICE: 'rv64gcx' is neither .* rv64gc, rv64gcv, rv64imafv")

    def test_files_may_not_be_as_large_as_the_memory(self):
        self.assertIn("ulimit -f", self.refusal(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (99, 99))))


if __name__ == "__main__":
    unittest.main()
