"""RVX_EVENT_TIMES=model: the profiling times of events are the timing model's, to the nanosecond."""

import json
import unittest

from profiling import HELPERS, TestCase
from rvx_testing import RVX, python_command, run

TIMED = """
import json
context = cl.Context(cl.get_platforms()[0].get_devices())
def timed_queue(flags=0):
    return cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE | flags)
queue = timed_queue()
buffer = upload(queue, np.ones(4096, np.int32))
def show(events):
    cl.wait_for_events(events)
    print(json.dumps([[each.profile.queued, each.profile.submit, each.profile.start, each.profile.end]
                      for each in events]))
"""

# A tuner's two candidates, a range whose last group is smaller, a transfer and a marker.
TUNING = TIMED + """
program = cl.Program(context, '''
kernel void divides(global uint *p, uint n) { p[get_global_id(0)] = p[get_global_id(0)] / n / (n + 2) / (n + 4); }
kernel void shifts(global uint *p, uint n) { p[get_global_id(0)] >>= n; }
kernel void ragged(global uint *p, uint n) { p[get_global_id(0)] += n; }''').build("-cl-std=CL2.0")
show([program.divides(queue, (4096,), (256,), buffer, np.uint32(3)),
      program.shifts(queue, (4096,), (256,), buffer, np.uint32(3)),
      program.ragged(queue, (4000,), (256,), buffer, np.uint32(3)),
      cl.enqueue_copy(queue, np.empty(4096, np.int32), buffer), cl.enqueue_marker(queue)])
"""


def rounded_up_ns(count, per_second):
    return -(-count * 10**9 // per_second)


class EventTimes(TestCase):
    def times(self, code, **environment):
        command = [RVX, "run", "--event-times", "Model", "--", *python_command(HELPERS + code)]
        times = json.loads(self.succeed(command, RVX_DEVICE=self.device(), **environment).stdout)
        for queued, submitted, started, ended in times:
            self.assertTrue(0 < queued <= submitted <= started < ended, times)
        return times

    def test_durations_are_the_profiles_cycles_at_the_clock(self):
        times = self.times(TUNING, RVX_FUSION="always")
        divides, shifts, ragged, read, marker = (ended - started for _, _, started, ended in times)
        profile = self.profile(TUNING)
        device, = profile.stored["devices"]
        expected = {kernel["name"]: rounded_up_ns(kernel["cycles"], device["clock_hz"]) for kernel in profile.kernels}
        self.assertEqual((divides, shifts), (expected["divides"], expected["shifts"]))
        self.assertGreater(divides, shifts)
        self.assertIn(ragged - expected["ragged"], (0, 1))  # it is two launches, and each is rounded
        self.assertEqual((read, marker), (rounded_up_ns(16384, device["memory_bytes_per_second"]), 1))
        self.assertEqual([started for _, _, started, _ in times[1:]], [ended for _, _, _, ended in times[:-1]])
        self.assertEqual(self.times(TUNING), times)

    def test_a_command_starts_after_those_that_it_waits_for(self):
        last, middle, first = self.times(TIMED + """
loop, other = build(queue, LOOP).loop, timed_queue(cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE)
gate = cl.UserEvent(context)
last = loop(other, (256,), (256,), buffer, np.int32(5), wait_for=[gate])
first = loop(queue, (256,), (256,), buffer, np.int32(50))
middle = loop(other, (256,), (256,), buffer, np.int32(5), wait_for=[first])
middle.wait()
assert queue.device.device_and_host_timer()[0] == middle.profile.end
gate.set_status(cl.command_execution_status.COMPLETE)
show([last, middle, first])
""")
        self.assertEqual((middle[2], last[2]), (first[3], middle[3]))
        self.assertEqual(last[3] - last[2], middle[3] - middle[2])

    def test_another_source_is_refused(self):
        result = run([RVX, "run", "--event-times", "chip", "--", "true"])
        self.assertEqual(result.returncode, 2)
        self.assertRegex(result.stderr, "--event-times.*host.*model")


if __name__ == "__main__":
    unittest.main()
