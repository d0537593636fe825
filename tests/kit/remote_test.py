"""`rvx serve` and `rvx run --remote`. Everything here stays on loopback."""

import contextlib
import ipaddress
import os
import random
import socket
import subprocess
import sys
import unittest
import uuid
from pathlib import Path

from rvx_testing import BUILD, ROOT, RVX, TestCase, emulators_with, eventually, python_command, run


def can_listen(host, ports):
    try:
        with contextlib.ExitStack() as stack:
            for port in ports:
                stack.enter_context(socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)).bind((host, port))
        return True
    except OSError:
        return False


def free_port(host="127.0.0.1"):
    # Below the ports that outgoing connections are given.
    return next(port for port in random.sample(range(20000, 32000, 3), 100) if can_listen(host, range(port, port + 3)))


def listeners(process):
    """Each TCP socket that the process listens on and each UDP one that it has, as (address, port)."""
    own = set()
    for fd in Path(f"/proc/{process}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            own.add(os.readlink(fd))
    found = set()
    for table in Path("/proc/net").glob("[tu][cd]p*"):
        for fields in map(str.split, table.read_text().splitlines()[1:]):
            if f"socket:[{fields[9]}]" in own and (fields[3] == "0A" or table.name.startswith("udp")):
                address, port = fields[1].split(":")
                words = [bytes.fromhex(address[at:at + 8])[::-1] for at in range(0, len(address), 8)]
                found.add((str(ipaddress.ip_address(b"".join(words))), int(port, 16)))
    return found


class Server:
    def __init__(self, test, *options, host=None):
        self.host, self.marker = host or "127.0.0.1", str(uuid.uuid4())
        self.port = free_port(self.host)
        self.name = f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"
        self.log = test.folder() / "log"
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [RVX, "serve", "--port", str(self.port), *(["--address", host] if host else []), *options],
                stdout=log, stderr=log, env=os.environ | {"RVX_TEST_MARKER": self.marker})
        test.addCleanup(self.process.wait)
        test.addCleanup(self.process.kill)
        eventually(lambda: "ready" in self.log.read_text() or self.process.poll() is not None, 120)
        test.assertIn("ready", self.log.read_text())


def client(servers, command):
    return [RVX, "run", *[word for server in servers for word in ("--remote", server.name)], "--", *command]


class Remote(TestCase):
    def test_every_socket_is_on_the_one_address(self):
        for host in [None, "127.0.0.2", *(["::1"] if can_listen("::1", [0]) else [])]:
            with self.subTest(host):
                server = Server(self, host=host)
                self.assertIn("no authentication", server.log.read_text())
                self.succeed(client([server], [BUILD / "examples/vecadd"]))
                self.assertEqual(listeners(server.process.pid), {(server.host, server.port + i) for i in range(3)})
                [emulator] = emulators_with(server.marker)
                self.assertEqual(listeners(emulator), set())
                server.process.terminate()
                self.assertEqual(server.process.wait(60), 0)
                self.assertTrue(eventually(lambda: not emulators_with(server.marker)))

    def test_two_servers_share_a_product_and_a_buffer(self):
        servers = [Server(self), Server(self, "--device", "rv64imafv")]
        output = self.succeed(client(servers, [BUILD / "examples/split_matmul"])).stdout
        self.assertRegex(output, "rows 0 to 47 on device 0, rvx rv64gcv\nrows 48 to 95 on device 1, rvx rv64imafv\n.*ok")
        self.succeed(client(servers, python_command('''
            context = cl.Context(cl.get_platforms()[0].get_devices())
            queues = [cl.CommandQueue(context, device) for device in context.devices]
            step = build(queues[0], "kernel void step(global int *p) { p[get_global_id(0)] += 3; }").step
            buffer = upload(queues[0], np.arange(1000, dtype=np.int32))
            for queue in queues * 2:
                step(queue, (1000,), None, buffer).wait()
            assert (download(queues[0], buffer) == np.arange(1000) + 12).all()
            ''')))

    def test_random_transfers_agree_with_their_model(self):
        transfers = [sys.executable, "-B", ROOT / "tests/runtime/random_transfers.py", "--seeds", 8]
        server = Server(self)
        self.succeed(client([server], transfers))
        self.succeed(transfers, POCL_DEVICES="rvx remote", POCL_REMOTE0_PARAMETERS=server.name)

    def test_programs_buffers_and_failures(self):
        server, folder = Server(self), self.folder()
        self.enterContext(contextlib.chdir(folder))
        self.succeed(client([server], python_command('''
            queue = open_queue()
            source = """kernel void fill(global int *p, local int *l, int n) { *l = n; p[get_global_id(0)] = *l; }"""
            program = build(queue, source)
            linked = cl.link_program(queue.context, [cl.Program(queue.context, source).compile()])
            loaded = cl.Program(queue.context, [queue.device], program.binaries).build()
            whole = upload(queue, np.zeros(128, np.int32))
            for n, each in enumerate([program, linked, loaded], 1):
                each.fill(queue, (32,), (1,), whole.get_sub_region(128 * n, 128), cl.LocalMemory(4), np.int32(n))
            assert (download(queue, whole) == np.arange(128) // 32).all()
            try:
                build(queue, "kernel void wrong() { missing; }")
                sys.exit("it built")
            except cl.Error as error:
                assert "undeclared identifier 'missing'" in str(error)

            form = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.SIGNED_INT32)
            picture = cl.Image(queue.context, cl.mem_flags.COPY_HOST_PTR, form, (8, 2), hostbuf=np.arange(64, dtype="i"))
            build(queue, """kernel void look(read_only image2d_t picture, sampler_t sampler, global int *p) {
                              *p = read_imagei(picture, sampler, (int2)(9, 1)).x; }""").look(
                queue, (1,), None, picture,
                cl.Sampler(queue.context, False, cl.addressing_mode.CLAMP_TO_EDGE, cl.filter_mode.NEAREST), whole)
            assert download(queue, whole)[0] == 60

            class Kernel(cl.Kernel):
                function_name = "add"  # PyOpenCL makes an identifier of this, and fails on the dots.
            built_in = cl.create_program_with_built_in_kernels(queue.context, [queue.device], "pocl.add.i32")
            Kernel(built_in, "pocl.add.i32")(queue, (128,), None, whole, whole, whole)
            assert download(queue, whole)[0] == 120

            fault = program.fill(queue, (1,), (1,), None, cl.LocalMemory(4), np.int32(0))
            assert status_of(fault) < 0
            assert status_of(cl.enqueue_marker(queue, wait_for=[fault])) < 0
            assert_works(queue)
            ''')))
        self.assertEqual(list(folder.iterdir()), [])
        self.assertIn("`fill`", server.log.read_text())
        self.assertIn("has no device 1", run([RVX, "run", "--remote", server.name + "/1", "--", "clinfo"]).stderr)

    def test_a_server_outlives_its_clients(self):
        server = Server(self)
        for port in range(server.port, server.port + 3):
            for greeting in [b"", b"GET / HTTP/1.1\r\n" * 500]:
                with socket.create_connection((server.host, port)) as stranger:
                    stranger.sendall(greeting)
                    if greeting:
                        with contextlib.suppress(ConnectionResetError):
                            self.assertEqual(stranger.recv(1), b"")
        leaving = python_command('''
            queue = open_queue()
            big = cl.Buffer(queue.context, 0, queue.device.max_mem_alloc_size)
            kernel = build(queue, "kernel void one(global int *p) { *p = 1; }").one
            kernel(queue, (1,), None, big).wait()
            for _ in range(50):
                kernel(queue, (1,), None, big)
            os._exit(0)
            ''')
        for _ in range(5):  # together they ask for more memory than there is
            self.succeed(client([server], leaving))
        together = [subprocess.Popen(client([server], [BUILD / "examples/vecadd"]), stdout=subprocess.DEVNULL)
                    for _ in range(3)]
        self.assertEqual([each.wait(120) for each in together], [0] * 3)

    def test_a_server_that_dies_fails_its_commands_and_no_others(self):
        doomed, other = Server(self), Server(self)
        result = self.succeed(client([doomed, other], python_command(f'''
            context = cl.Context(cl.get_platforms()[0].get_devices())
            queue, survivor = [cl.CommandQueue(context, device) for device in context.devices]
            flag = upload(queue, np.zeros(1, np.int32))
            running = build(queue, SPIN).spin(queue, (1,), None, flag)
            behind = [cl.enqueue_marker(queue) for _ in range(20000)]
            elsewhere = cl.enqueue_marker(survivor, wait_for=[running])
            while running.command_execution_status > cl.command_execution_status.RUNNING:
                time.sleep(0.01)
            threading.Timer(0.2, os.kill, [{doomed.process.pid}, signal.SIGKILL]).start()
            queue.finish()
            assert all(status_of(event) < 0 for event in [running, elsewhere, *behind])
            try:
                download(queue, flag)
                sys.exit("a dead server answered")
            except cl.Error:
                pass
            assert_works(cl.CommandQueue(cl.Context([survivor.device])))
            ''')))
        self.assertIn("lost the server " + doomed.name, result.stderr)
        self.assertTrue(eventually(lambda: not emulators_with(doomed.marker)))

    def test_mistakes(self):
        port = free_port()
        with socket.create_server(("127.0.0.1", port + 2)):
            for arguments, status, message in [
                    (["serve", "--port", port], 1, f"port {port + 2} of 127.0.0.1"),
                    (["serve", "--port", 65535], 2, "from 1 to 65533"),
                    (["serve", "--port", free_port(), "--device", "nonesuch"], 1, "nonesuch"),
                    (["run", "--remote", f"127.0.0.1:{port}", "--", "true"], 1, "rvx serve"),
                    (["run", "--remote", "127.0.0.1:x", "--", "true"], 1, "must be a number")]:
                result = run([RVX, *arguments], timeout=60)
                self.assertEqual(result.returncode, status, result.stderr)
                self.assertIn(message, result.stderr)


if __name__ == "__main__":
    unittest.main()
