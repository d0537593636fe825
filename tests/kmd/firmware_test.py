"""What the firmware's files and its image must keep to."""
import graphlib
import re
import subprocess
import unittest

from rvx_testing import BUILD, ROOT


def symbols(path, which):
    listing = subprocess.check_output(["riscv64-unknown-elf-nm", "--extern-only", which, path], text=True)
    return {line.split()[-1] for line in listing.splitlines()}


def dependencies():
    """What each module includes, calls or reads. A module is a source file and its header, which share a stem."""
    sources = [path for path in (ROOT / "firmware").iterdir() if path.suffix in (".c", ".h", ".S")]
    uses = {path.stem: set() for path in sources}
    for path in sources:
        uses[path.stem] |= set(re.findall(r'^#include "(\w+)\.h"', path.read_text(), re.MULTILINE))
    objects = {path.stem: path for path in (BUILD / "firmware").glob("*.o") if path.stem in uses}
    definers = {name: stem for stem, path in objects.items() for name in symbols(path, "--defined-only")}
    for stem, path in objects.items():
        uses[stem] |= {definers[name] for name in symbols(path, "--undefined-only") if name in definers}
    return {stem: used - {stem} for stem, used in uses.items()}


def find_cycle(uses):
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return None


class Firmware(unittest.TestCase):
    def test_its_files_form_no_cycle(self):
        self.assertIsNone(find_cycle(dependencies()))

    def test_a_cycle_would_be_found(self):
        uses = dependencies()
        self.assertIn("main", uses["start"], "a call from assembly, without a header")
        self.assertIn("riscv", uses["state"], "a header without a source file")
        uses["timer"].add("launch")
        self.assertIn("timer", find_cycle(uses))

    def test_has_no_compressed_instruction(self):
        listing = subprocess.check_output(
            ["riscv64-unknown-elf-objdump", "-d", BUILD / "share/pocl-rvx/firmware/rvx-firmware.elf"], text=True)
        words = [line.split("\t")[1].strip() for line in listing[listing.index("<platform_hart_index>:"):].splitlines()
                 if line.count("\t") >= 2]
        self.assertGreater(len(words), 500)
        self.assertEqual([word for word in words if len(word) != 8], [])


if __name__ == "__main__":
    unittest.main()
