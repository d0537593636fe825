"""An agent behind a command: what it detects, what crosses the pipe, and commands that go wrong."""
import os
import struct
import subprocess
import sys
import tomllib
import unittest
from pathlib import Path

from agents import AGENT, RELAY, AgentTest, board
from rvx_testing import RVX, eventually, run

GREETING = "# rvx-agent, wire format 1\n"


def printing(text, then=""):
    return [sys.executable, "-c", f"import os, sys, time\nprint({text!r}, flush=True)\n{then}"]


class Detection(AgentTest):
    def test_the_agent_describes_its_machine(self):
        for cpu, start, extensions, vlen in [
                ("rv64,zba=off,zbb=off,zbc=off,zbs=off,zfa=off", "rv64gc", set(), 0),
                ("rv64,v=on,vlen=128,zbc=off,zfa=off", "rv64gcv", {"zba", "zbb", "zbs"}, 128),
                ("rva22u64,v=on,vlen=1024,zvfh=on,zicond=on", "rv64gcv",
                 {"zba", "zbb", "zbs", "zfhmin", "zvfh", "zvfhmin", "zicond"}, 1024)]:
            text = subprocess.run(board(cpu), stdin=subprocess.DEVNULL, capture_output=True, text=True, check=True).stdout
            self.assertTrue(text.startswith(GREETING), text)
            found = tomllib.loads(text)
            letters, *names = found["isa"].split("_")
            self.assertEqual((letters, set(names), found["vlen"]), (start, extensions, vlen))
            self.assertEqual(found["cores"], min(len(os.sched_getaffinity(0)), 64))

    def test_a_description_gets_what_it_leaves_out(self):
        one_core = ["taskset", "-c", str(min(os.sched_getaffinity(0))), *board("rv64,v=on,vlen=512,zfh=on")]
        for keys, isa, harts in [("", "rv64gcv_zba.*_zfh", 1), ('isa = "rv64gcv"', "rv64gcv\\b", 1),
                                 ("cores = 3", "_zfh", 3)]:
            device = self.behind(one_core, keys=keys)
            output = self.succeed([RVX, "info", "--device", device]).stdout
            self.assertRegex(output, isa)
            self.assertIn("512", output)
            self.python(f"queue = open_queue(); assert_works(queue); assert queue.device.max_compute_units == {harts}",
                        RVX_DEVICE=device)

    def test_a_description_that_the_board_does_not_fit_is_refused(self):
        for cpu, reason in [("rv64", "lacks the extension 'v'"), ("rv64,v=on,vlen=128", "VLEN is 128")]:
            self.assertIn(reason, run([RVX, "info", "--device", self.behind(board(cpu))]).stderr)


class Commands(AgentTest):
    def refusal(self, device, *options):
        result = run([RVX, "info", "--device", device, *options])
        self.assertEqual(result.returncode, 1, result.stdout)
        return result.stderr

    def test_each_failure_to_start_has_its_reason(self):
        for command, reason in [(["no-such-program"], "there is no program no-such-program"),
                                (printing("", "sys.exit('no route')"), r"did not start the agent: .*\(no route\)"),
                                (printing("x" * 100000), "not the greeting of rvx-agent"),
                                (printing("", "time.sleep(60)"), "no greeting within 1 s")]:
            for keys in ["", 'isa = "rv64gc"\ncores = 1']:  # with detection and without
                with self.subTest(reason=reason, keys=keys):
                    section = "timeout = 1" if "within" in reason else ""
                    self.assertRegex(self.refusal(self.behind(command, keys, section)), reason)
        newer = printing(GREETING.replace("1", "2") + "\n", "sys.stdin.read()")
        self.assertIn("has wire format 2, and this installation has 1", self.refusal(self.behind(newer)))

    def test_a_login_script_may_print_first(self):
        command = printing("Welcome\n\nto the board", f"os.execv({board()[0]!r}, {list(map(str, board()))!r})")
        self.succeed([RVX, "info", "--device", self.behind(command, keys="")])

    def test_no_shell_sees_the_words(self):
        folder = self.folder()
        odd = folder / "agent; touch $HOME `id` 'x'"
        odd.symlink_to(AGENT)
        self.succeed([RVX, "info", "--device", self.behind([*board()[:-1], odd], keys="")])
        for value, reason in [("true; true", "no shell reads"), ("[]", "needs a program"), ("[1]", "must be text")]:
            self.assertIn(reason, self.refusal("agent", "--set", f"agent.command={value}"))

    def test_the_agent_refuses_what_is_not_the_wire_format(self):
        for data, reason in [(b"hello, agent", "not the wire format"), (struct.pack("<II", 9, 0), "not a configuration"),
                             (struct.pack("<IIQ", 1, 8, 1), "too short"), (struct.pack("<II", 1, 99), "ended within")]:
            result = subprocess.run(board(), input=data, capture_output=True, timeout=60)
            self.assertEqual(result.returncode, 1)
            self.assertIn(reason, result.stderr.decode())


class Pipe(AgentTest):
    def through_relay(self, code, section=""):
        self.relay = self.folder()
        prelude = f"""
            import pathlib
            relay = pathlib.Path({str(self.relay)!r})
            queue = open_queue()
            """
        return self.python(prelude + code, RVX_DEVICE=self.behind([*RELAY, self.relay, *board()], section=section),
                           RVX_TIMEOUT="0")

    def test_buffers_move_only_when_needed(self):
        self.through_relay("""
            def moved(action):
                before = [int((relay / name).read_text()) for name in ("sent", "received")]
                action()
                program.step(queue, (1,), None, small).wait()  # whatever was sent has passed by now
                return [round((int((relay / name).read_text()) - old) / 2**20)
                        for name, old in zip(("sent", "received"), before)]

            program = build(queue, "kernel void step(global int *p) { p[get_global_id(0)] += 1; }")
            small, data = upload(queue, np.zeros(1, np.int32)), np.arange((5 << 18) + 3, dtype=np.int32)
            a, b = (cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, data.nbytes) for _ in range(2))
            result = np.empty_like(data)
            assert moved(lambda: cl.enqueue_copy(queue, a, data)) == [5, 0]
            assert moved(lambda: [program.step(queue, data.shape, None, a) for _ in range(3)]) == [0, 0]
            assert moved(lambda: cl.enqueue_copy(queue, b, a)) == [0, 0]
            assert moved(lambda: cl.enqueue_fill_buffer(queue, a, np.int32(7), 4, data.nbytes - 8)) == [0, 0]
            assert moved(lambda: cl.enqueue_copy(queue, result, b)) == [0, 5]
            assert (result == data + 3).all()
            assert (download(queue, a) == np.concatenate([[3], np.full(len(data) - 2, 7), data[-1:] + 3])).all()

            held = [os.readlink(entry) for entry in pathlib.Path("/proc", (relay / "pid").read_text(), "fd").iterdir()]
            assert not any(name.startswith("socket:") for name in held), held
            """)

    def test_rows_come_together_and_a_copy_ends_before_its_event(self):
        self.through_relay("""
            data = np.arange(3 * 1500 * 1024, dtype=np.int32).reshape(3, 1500, 1024)
            buffer, part = upload(queue, data), np.empty((2, 1400, 5), np.int32)
            other = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, data.nbytes)
            cl.enqueue_copy(queue, other, buffer).wait()
            before = int((relay / "sent").read_text())
            cl.enqueue_copy(queue, part, other, buffer_origin=(12, 7, 1), host_origin=(0, 0, 0), region=(20, 1400, 2),
                            buffer_pitches=(4096, 1500 * 4096))
            assert (part == data[1:, 7:1407, 3:8]).all()
            assert int((relay / "sent").read_text()) - before < 1400, "not a message for each row"

            (relay / "stall").touch()
            event = cl.enqueue_copy(queue, other, buffer)
            queue.flush()
            time.sleep(0.3)
            assert event.command_execution_status > 0
            (relay / "stall").unlink()
            assert status_of(event) == 0
            """)

    def test_a_broken_pipe_fails_what_is_pending_and_a_new_context_starts_again(self):
        for mishap, section, reason in [("cut", "", "it ended"), ("garble", "", "not the wire format"),
                                        ("stall", "timeout = 5", "did not answer for 5 s")]:
            with self.subTest(mishap):
                said = self.through_relay(f"""
            other = cl.CommandQueue(queue.context)
            flag, big = upload(queue, np.zeros(1, np.int32)), upload(queue, np.zeros(4 << 20, np.int32))
            spin = build(queue, SPIN).spin
            events = [spin(queue, (1,), None, flag) for _ in range(3)]
            queue.flush()
            download(other, big)
            agent = (relay / "pid").read_text()
            (relay / {mishap!r}).touch()
            for _ in range(100):  # until the pipe has broken, and once more
                try:
                    events.append(cl.enqueue_copy(other, big, np.ones(4 << 20, np.int32), is_blocking=False))
                    download(other, big)
                except cl.Error:
                    break
            else:
                assert False, "reads go on"
            assert all(status_of(event) < 0 for event in events[:3])
            try:
                assert status_of(spin(queue, (1,), None, flag)) < 0, "the old buffers are gone"
            except cl.Error:
                pass
            (relay / {mishap!r}).unlink()
            assert_works(open_queue())
            print(agent)
            """, section)
                self.assertIn(reason, said.stderr)
                status = Path("/proc", said.stdout.strip(), "stat")
                self.assertTrue(eventually(lambda: not status.exists() or ") Z " in status.read_text()),
                                "the agent ends with its input, although a kernel is running")

    def test_a_long_kernel_is_no_silence(self):
        self.through_relay("""
            flag = upload(queue, np.zeros(1, np.int32))
            event = build(queue, SPIN).spin(queue, (1,), None, flag)
            queue.flush()
            time.sleep(4)
            assert event.command_execution_status > 0
            os._exit(0)
            """, "timeout = 3")


if __name__ == "__main__":
    unittest.main()
