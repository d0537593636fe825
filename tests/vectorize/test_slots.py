"""The slot counts in bench/slots.json: `off` and `loop` only fall, and `auto` keeps its lead. See `bench/run slots`."""

import json
import sys
import unittest
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "bench"))
import common  # noqa: E402
import slot_counts  # noqa: E402

# Which hart claims which work-groups varies, and with it the cost of dispatch.
SLACK = {"off": 1.005, "loop": 1.01, "auto": 1.03}


class Workloads(unittest.TestCase):
    script = common.WORKLOADS

    def test_counts(self):
        try:
            counts, _ = slot_counts.count(self.script)
        except slot_counts.Uncounted as error:
            self.skipTest(str(error))
        checked_in = json.loads(slot_counts.CHECKED_IN.read_text())[self.script.stem]
        self.assertEqual(counts.keys(), checked_in.keys())
        for name, slots in counts.items():
            for mode, slack in SLACK.items():
                with self.subTest(name, mode=mode):
                    self.assertLessEqual(slots[mode], slack * checked_in[name][mode])
        for target in slot_counts.targets(counts, self.script.stem):
            self.assertTrue(target.met, target)


class Shapes(Workloads):
    script = common.SHAPES


if __name__ == "__main__":
    unittest.main()
