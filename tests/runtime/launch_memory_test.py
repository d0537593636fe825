"""Memory as launches use it: writes to read-only buffers, and the printf buffer."""

import unittest

from rvx_testing import TestCase


class ReadOnlyBuffers(TestCase):
    def test_writes_are_seen_by_maps_other_devices_and_later_kernels(self):
        code = """
            context = cl.Context(cl.get_platforms()[0].get_devices())
            first, last = (cl.CommandQueue(context, context.devices[each]) for each in (0, -1))
            program = build(first, '''
                kernel void plain(global int *p, int n) { p[get_global_id(0)] = n; }
                kernel void cast(const global int *p, int n) { ((global int *)p)[get_global_id(0)] = n; }
                kernel void copy(global int *to, const global int *from) {
                  to[get_global_id(0)] = from[get_global_id(0)];
                }''')
            flags, out = cl.mem_flags, upload(first, np.zeros(64, np.int32))
            target = cl.Buffer(context, flags.READ_ONLY | flags.USE_HOST_PTR, hostbuf=np.zeros(64, np.int32))
            for value, write in enumerate([program.plain, program.cast] * 2, 1):
                written = write(first, (64,), (16,), target, np.int32(value))
                program.copy(last, (64,), (16,), out, target, wait_for=[written])
                assert (download(last, out) == value).all(), value
                mapped, _ = cl.enqueue_map_buffer(last, target, cl.map_flags.READ, 0, 64, np.int32)
                assert (mapped == value).all(), value
                mapped.base.release(last).wait()
            svm = cl.svm_mem_flags
            shared = cl.svm_empty(context, svm.READ_ONLY | svm.SVM_FINE_GRAIN_BUFFER, 64, np.int32)
            program.plain(last, (64,), (16,), cl.SVM(shared), np.int32(9)).wait()
            assert (shared == 9).all()
        """
        for devices in "rv64gcv", "rv64gcv,rv64gc":
            self.python(code, RVX_DEVICE=devices, RVX_FUSION="always")


class Printf(TestCase):
    def test_many_queues_and_contexts_behind_a_busy_device(self):
        lines = self.python("""
            queue = open_queue()
            flag = cl.fsvm_empty(queue.context, 1, np.int32)
            source = 'kernel void say(int queue, int n) { printf("%d %d\\\\n", queue, n); }'
            homes = [queue, open_queue(), open_queue()]
            kernels = [build(home, source).say for home in homes]
            queues = [cl.CommandQueue(homes[each % 3].context) for each in range(90)]
            build(queue, SPIN).spin(queue, (1,), (1,), cl.SVM(flag))
            queue.flush()
            events = [kernels[number % 3](each, (1,), (1,), np.int32(number), np.int32(n))
                      for n in range(3) for number, each in enumerate(queues)]
            for each in queues:
                each.flush()
            flag[0] = 1
            assert all(status_of(event) == 0 for event in events)
        """).stdout.splitlines()
        by_queue = sorted(lines, key=lambda line: int(line.split()[0]))
        self.assertEqual(by_queue, [f"{queue} {n}" for queue in range(90) for n in range(3)])

    def test_output_is_whole_with_global_memory_full(self):
        output = self.python("""
            queue = open_queue()
            device = queue.device
            held = [cl.Buffer(queue.context, 0, device.max_mem_alloc_size) for _ in range(4)]
            assert sum(each.size for each in held) == device.global_mem_size
            count = build(queue, 'kernel void count(int n) { for (int i = 0; i < n; ++i) printf("%d ", i); }').count
            count(queue, (1,), (1,), np.int32(50000)).wait()
        """).stdout
        self.assertEqual(output.split(), [str(number) for number in range(50000)])


if __name__ == "__main__":
    unittest.main()
