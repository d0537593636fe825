"""Loading a backend from a library, and what the KMD says of one that it cannot use."""
import shutil
import unittest

from scenarios import BUILD, PATIENCE, PROGRAMS, ScenarioTest


class Libraries(ScenarioTest):
    def setUp(self):
        super().setUp()
        shutil.copy(PROGRAMS / "libkmd_faulty_backend.so", self.folder / "libmine.so")
        self.describe("libmine.so")

    def describe(self, backend):
        (self.folder / "mine.toml").write_text(f"version = 1\nisa = 'rv64gc'\nbackend = '{backend}'\n")
        self.environment["RVX_DEVICE"] = str(self.folder / "mine.toml")

    def test_a_library_is_found_beside_the_description(self):
        process, emulator = self.start("plain", cwd="/")
        self.assertEqual(process.wait(PATIENCE), 0)
        self.assertNotEqual(emulator, 0)

    def test_optional_functions_may_be_null(self):
        self.environment["TEST_MISTAKE"] = "null-optional"
        process, emulator = self.start("plain")
        self.assertEqual((process.wait(PATIENCE), emulator), (0, 0))

    def test_a_file_that_is_no_backend(self):
        for backend, reason in (("libabsent.so", "libabsent.so cannot be loaded .*No such file"),
                                ("./mine.toml", "mine.toml cannot be loaded .*(ELF|too short)"),
                                (BUILD / "lib/librvx-kmd.so.1", "exports no function rvxGetBackend")):
            with self.subTest(backend):
                self.describe(backend)
                self.assertRegex(self.refusal(), "mine.toml: the backend .*" + reason)

    def test_each_mistake_is_named(self):
        for mistake, reason in (("no-table", "libmine.so has no table of version 1"),
                                ("version", "libmine.so has a table of version 99, and this KMD needs version 1"),
                                ("null-submit", "libmine.so has NULL for `submit`, which every backend needs"),
                                ("null-map", "libmine.so has NULL for `map`, and yet offers RVX_BACKEND_HOST_MAPPING"),
                                ("no-mapping", "RVX_BACKEND_EQUAL_ADDRESSES without RVX_BACKEND_HOST_MAPPING"),
                                ("fails", "the card is unplugged"),
                                ("fails-silently", "libmine.so failed with status 2, and gave rvxBackendFail no"),
                                ("no-name", "libmine.so must fill in name"),
                                ("no-paging", "the device has no paging"),
                                ("no-floats", "lacks the extension 'f'"),
                                ("no-address", "libmine.so made a buffer .* 0x0")):
            with self.subTest(mistake):
                self.environment["TEST_MISTAKE"] = mistake
                self.assertRegex(self.refusal(), reason)


class Accel(ScenarioTest):
    """What needs no card. The rest is tested in a virtual machine: see linux/run_machine.py."""

    def test_a_wrong_card_is_named(self):
        (self.folder / "plain-file").touch()
        self.environment["RVX_DEVICE"] = str(self.folder / "card.toml")
        for keys, reason in (("backend = 'Accel'\ncard = 'absent'", "cannot open .*/absent: No such file"),
                             ("backend = 'accel'\ncard = 'plain-file'", "plain-file is not a card of the kernel driver"),
                             ("card = 'absent'", 'card.toml:3: .* add backend = "accel"')):
            with self.subTest(keys):
                (self.folder / "card.toml").write_text(f"version = 1\nisa = 'rv64gc'\n{keys}\n")
                self.assertRegex(self.refusal(), reason)


if __name__ == "__main__":
    unittest.main()
