"""The firmware on QEMUs that are set up as real cores are, and the KMD under an Arm host's rules."""
import pathlib
import subprocess
import sys
import unittest

from scenarios import BUILD, PATIENCE, PROGRAMS, QEMU, ScenarioTest

DEVICES = pathlib.Path(__file__).with_name("devices")
# Between them these take every kind of trap, read the clocks, and use the timer and the helper harts.
TRAPS = "Faults.NullPointer:Faults.Instructions:Faults.TimeLimit*:Faults.StopHarts*:*Clock*:*OnDemand*"


class WithDevice(ScenarioTest):
    def use(self, device, settings=""):
        self.environment.update(RVX_DEVICE=str(DEVICES / device), RVX_SET=settings)

    def output_of(self, scenario):
        result = subprocess.run([PROGRAMS / "kmd_scenario", scenario], env=self.environment, text=True,
                                capture_output=True, timeout=PATIENCE)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def addresses(self):
        return [int(word) for word in self.output_of("shows-addresses").split()]


class RealCores(WithDevice):
    def setUp(self):
        super().setUp()
        if "rv64i" not in subprocess.check_output([QEMU, "-cpu", "help"], text=True).split():
            self.skipTest("this needs QEMU 10")

    def change_qemu(self, old, new):
        program = self.folder / "qemu"
        program.write_text(f"""#!{sys.executable} -S
import os, sys
assert any({old!r} in word for word in sys.argv)
os.execv({str(QEMU)!r}, [word.replace({old!r}, {new!r}) for word in sys.argv])
""")
        program.chmod(0o755)
        self.environment["RVX_QEMU"] = str(program)

    def test_cores_without_time_or_with_smrnmi_or_smdbltrp(self):
        for old, new in (("zicntr=on", "zicntr=off"), ("pmp=off", "pmp=on,smrnmi=on"), ("pmp=off", "smdbltrp=on"),
                         ("pmp=off", "pmp=on,smrnmi=on,smdbltrp=on,smstateen=on,smepmp=on")):
            self.change_qemu(old, new)
            for device in ("sv39.toml", "simple.toml"):
                with self.subTest(new, device=device):
                    self.use(device)
                    self.run_suite(TRAPS)

    def test_sv39_is_found_unless_the_description_demands_more(self):
        self.change_qemu("sv48=on", "sv39=on")
        self.use("extended.toml")
        self.assertLess(max(self.addresses()), 1 << 38)
        self.use("extended.toml", "mmu=sv48")
        self.assertIn('no Sv48; set mmu = "sv39"', self.refusal())

    def test_declared_cache_block_operations_and_counters_work_under_paging(self):
        self.use("sv39.toml")
        self.output_of("cache-blocks-and-counters")

    def test_a_panic_in_a_launch_is_reported_and_the_device_comes_back(self):
        self.use("simple.toml")
        for extra in ("pmp=off", "smdbltrp=on"):
            self.change_qemu("pmp=off", extra)
            message, pc = self.output_of("panics").splitlines()
            self.assertRegex(message, f"firmware panicked with an illegal instruction .mcause 2, .* at pc {pc},")

    def test_a_panic_at_boot_names_a_pc_in_the_firmwares_file(self):
        self.change_qemu("virt,", "virt,aia=aplic,")  # the board now lacks the PLIC that the firmware expects
        message = self.refusal()
        self.assertRegex(message, r"panicked with a \w+ .*access fault \(mcause [57], mtval 0xc")
        place = subprocess.check_output(["riscv64-unknown-elf-addr2line", "-fe",
                                         BUILD / "share/pocl-rvx/firmware/rvx-firmware.elf",
                                         message.split("which is ")[1].split()[0]], text=True)
        self.assertIn("platform_open_doorbell", place)


class Addresses(WithDevice):
    def test_all_are_positive_and_fit_the_mmu(self):
        self.use("extended.toml")
        self.assertLess(max(self.addresses()), 1 << 47)
        self.use("extended.toml", "mmu=sv39\nclusters=8\ncores=8\nstack_memory=1G\nlocal_memory=256M")
        self.assertLess(max(self.addresses()), 1 << 38)

    def test_an_arm_hosts_pages_and_addresses(self):
        self.skip_with_sanitizers()
        self.environment["LD_PRELOAD"] = str(PROGRAMS / "libkmd_arm_host_shim.so")
        for page_bytes, mmu in ((16384, "sv39"), (65536, "sv48")):
            with self.subTest(page_bytes):
                self.environment["SHIM_PAGE_BYTES"] = str(page_bytes)
                self.use("extended.toml", f"mmu={mmu}\nglobal_memory=128M")
                self.run_suite("Memory.*:Faults.Outside*:Faults.Readable*:Faults.Mirror*")


if __name__ == "__main__":
    unittest.main()
