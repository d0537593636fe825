"""The card that the virtual machine sees: an ivshmem server, whose shared memory is the RAM of a RISC-V QEMU.

kmd/linux/module/rvx_card.c is the other side. The machine's second serial port leads here too, for the tests' requests.
"""
import os
import selectors
import signal
import socket
import struct
import subprocess
import threading

MEMORY_MIB = 1024
PROTOCOL_VERSION, MEMORY_MESSAGE, MACHINE_PEER, BOARD_PEER = 0, -1, 0, 0x5256
RING, HALT, START = range(3)  # the board's vectors
FIRMWARE, HALTED = range(2)  # the machine's
VECTORS = 3


class Board:
    """A context manager. The machine's QEMU gets `ivshmem_end` and `request_end`."""

    def __init__(self, qemu, harts, cpu):
        self.command = [qemu, "-machine", "virt,memory-backend=ram", "-m", f"{MEMORY_MIB}M", "-smp", str(harts),
                        "-cpu", cpu, "-nodefaults", "-no-user-config", "-display", "none", "-bios", "none"]
        self.memory = os.memfd_create("card")
        os.ftruncate(self.memory, MEMORY_MIB << 20)
        self.to_board, self.to_machine = ([os.eventfd(0, os.EFD_NONBLOCK) for _ in range(VECTORS)] for _ in range(2))
        self.server, self.ivshmem_end = socket.socketpair()
        self.requests, self.request_end = socket.socketpair()
        self.ending = os.eventfd(0)
        self.harts = self.uart = None
        self.is_deaf = False
        self.selector = selectors.DefaultSelector()
        self.thread = threading.Thread(target=self.serve)

    def __enter__(self):
        messages = [(PROTOCOL_VERSION, None), (MACHINE_PEER, None), (MEMORY_MESSAGE, self.memory),
                    *((BOARD_PEER, fd) for fd in self.to_board), *((MACHINE_PEER, fd) for fd in self.to_machine)]
        for number, fd in messages:
            data = struct.pack("<q", number)
            self.server.sendall(data) if fd is None else socket.send_fds(self.server, [data], [fd])
        self.thread.start()
        return self

    def __exit__(self, *_):
        os.eventfd_write(self.ending, 1)
        self.thread.join()

    def serve(self):
        for source in (*self.to_board, self.requests, self.ending):
            self.selector.register(source, selectors.EVENT_READ)
        actions = {self.to_board[RING]: self.ring, self.to_board[HALT]: self.answer_halt,
                   self.to_board[START]: self.start}
        try:
            while True:
                for key, _ in self.selector.select():
                    if key.fd == self.ending:
                        return
                    if key.fileobj is self.requests:
                        self.answer_request()
                    elif key.fileobj is self.uart:
                        self.pass_on_interrupt()
                    elif key.fileobj in actions:
                        os.eventfd_read(key.fd)
                        actions[key.fd]()
        finally:
            self.halt()

    def ring(self):
        try:
            if self.uart:
                self.uart.send(b"\1", socket.MSG_DONTWAIT)
        except (BlockingIOError, ConnectionError):
            pass  # the harts have an interrupt pending already, or they are dead

    def pass_on_interrupt(self):
        try:
            if self.uart.recv(4096):
                return os.eventfd_write(self.to_machine[FIRMWARE], 1)
        except ConnectionError:
            pass
        self.close_uart()

    def close_uart(self):
        if self.uart:
            self.selector.unregister(self.uart)
            self.uart.close()
            self.uart = None

    def halt(self):
        if self.harts:
            self.harts.kill()
            self.harts.wait()
            self.harts = None
        self.close_uart()

    def answer_halt(self):
        if not self.is_deaf:
            self.halt()
            os.eventfd_write(self.to_machine[HALTED], 1)
        self.is_deaf = False

    def start(self):
        self.uart, far_end = socket.socketpair()
        with far_end:
            ram = f"memory-backend-file,id=ram,share=on,size={MEMORY_MIB}M,mem-path=/proc/self/fd/{self.memory}"
            self.harts = start_child([*self.command, "-object", ram, "-chardev", f"socket,id=uart,fd={far_end.fileno()}",
                                      "-serial", "chardev:uart"], pass_fds=[self.memory, far_end.fileno()])
        self.selector.register(self.uart, selectors.EVENT_READ)

    def answer_request(self):
        """F freezes the harts, as in a card that hangs. D makes the board deaf to the next request to halt them."""
        letters = self.requests.recv(64)
        self.is_deaf |= b"D" in letters
        if b"F" in letters:
            self.harts.send_signal(signal.SIGSTOP)


def start_child(command, **options):
    """A process that ends with this one, even if this one is killed."""
    return subprocess.Popen(["setpriv", "--pdeathsig", "KILL", *map(str, command)], stdin=subprocess.DEVNULL, **options)
