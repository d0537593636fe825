"""Builds the kernel module from its package, and runs init.sh in a virtual machine that has the card."""
import argparse
import lzma
import os
import shlex
import shutil
import stat
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from board import VECTORS, Board, start_child
from rvx_testing import BUILD, ROOT, WORKLOADS

BUILD = BUILD.resolve()
LINUX = BUILD / "linux"
HERE = Path(__file__).resolve().parent
PATIENCE = 3000  # seconds
VLEN = 256
# The machine's user must be able to read the build. Under root's strictest umask that is root, without its capabilities.
USER = os.geteuid() or (1000 if BUILD.stat().st_mode & stat.S_IROTH else 0)
KERNEL_OPTIONS = (
    "console=ttyS0 quiet panic=-1 oops=panic printk.devkmsg=on firmware_class.path=/package/usr/lib/firmware "
    # Freed objects are poisoned and checked, and each live one is known by who allocated it.
    "slab_debug=FZPU,kmalloc-*,drm_sched_fence "
    # A busy host stalls the machine, which must not spoil its clock or look like a fault of the driver.
    "tsc=unstable clocksource=hpet no_timer_check nowatchdog rcupdate.rcu_cpu_stall_suppress=1 "
    "mitigations=off cryptomgr.notests")


def announce(step, started=time.monotonic()):
    print(f"== {step} ({time.monotonic() - started:.0f} s)", flush=True)


def run_quietly(command, **environment):
    """Returns what it printed to its standard error."""
    clean = {name: value for name, value in os.environ.items() if not name.startswith(("RVX_", "POCL_", "OCL_", "MAKE"))}
    result = subprocess.run(list(map(str, command)), env=clean | environment, capture_output=True, text=True)
    if result.returncode != 0:
        sys.exit(f"{shlex.join(map(str, command))} failed:\n{result.stdout}{result.stderr}")
    return result.stderr


def unpack_package(work):
    package = work / "pocl-rvx-dkms.deb"
    run_quietly([ROOT / "kmd/linux/package/make-deb", BUILD / "share/pocl-rvx/firmware/rvx-firmware.bin", package])
    run_quietly(["dpkg-deb", "--extract", package, work / "package"])
    return next((work / "package/usr/src").iterdir())


def kernel_tree(work):
    """The kernel's makefiles take no path with a space, which the build's may have."""
    if not any(letter.isspace() for letter in str(LINUX)):
        return (LINUX / "build").resolve()
    shutil.copytree(LINUX / "headers", work / "headers", symlinks=True)
    return work / os.readlink(LINUX / "build")


def build_with_sparse(sources, kernel, work):
    folder = shutil.copytree(sources, work / "module")
    said = run_quietly(["make", "-C", kernel, f"M={folder}", f"-j{os.cpu_count()}", "W=1", "C=2", "modules"])
    if findings := [line for line in said.splitlines() if str(folder) in line and ("warning" in line or "error" in line)]:
        sys.exit("\n".join(findings))
    return folder / "rvx.ko"


def build_with_dkms(sources, kernel, work):
    (work / "dkms").mkdir()
    release = kernel.name.removeprefix("linux-headers-")
    run_quietly([LINUX / "tools/usr/sbin/dkms", "build", sources.name.replace("-", "/"), "-k", release,
                 "--sourcetree", sources.parent, "--dkmstree", work / "dkms", "--installtree", work / "dkms",
                 "--kernelsourcedir", kernel])
    return next((work / "dkms/rvx").glob(f"*/{release}/*/module/rvx.ko*"))


def describe(path, backend, cores, short):
    path.write_text(f'version = 1\nname = "card"\nbackend = "{backend}"\nisa = "rv64gcv"\nvlen = {VLEN}\nclusters = 2\n'
                    f'cores = {cores}\nglobal_memory = "{32 if short else 512}M"\nstack_memory = "{1 if short else 4}M"\n'
                    'local_memory = "256K"\n')


def opencl_programs(short):
    examples = ["vecadd"] if short else ["query", "vecadd", "core_ids", "reduction", "matmul", "split_matmul"]
    programs = [["/usr/bin/clinfo"], *([BUILD / "examples" / name] for name in examples)]
    return programs if short else [*programs, ["/usr/bin/python3", "-B", WORKLOADS, "--repeats", "0"]]


def warm_cache(shared, programs, environment):
    """Compiling in the emulated machine takes minutes, so the same programs first run out here."""
    for program in programs:
        run_quietly(program, RVX_DEVICE=str(shared / "outside.toml"), **environment)
    subprocess.run(["chmod", "-R", "a+rwX", shared], check=True)


def write_archive(path, files):
    """The kernel's initial file system, in cpio's format "newc". `files` has each content, or None for a folder."""
    with path.open("wb") as archive:
        for number, (name, content) in enumerate([*files.items(), ("TRAILER!!!", b"")], 1):
            mode = (stat.S_IFDIR if content is None else stat.S_IFREG) | 0o755
            fields = [number, mode, 0, 0, 1, 0, len(content or b""), 0, 0, 0, 0, len(name) + 1, 0]
            header = b"070701" + b"".join(b"%08x" % field for field in fields) + name.encode() + b"\0"
            for part in (header, content or b""):
                archive.write(part + bytes(-len(part) % 4))


def initial_files(work, module, settings, programs):
    def content(path):
        return lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()

    files = {"bin": None, "bin/busybox": content(next((LINUX / "tools").glob("**/bin/busybox"))), "modules": None,
             "init": content(HERE / "init.sh"), "modules/rvx.ko": content(module),
             "settings": shlex.join(["export", *(f"{name}={value}" for name, value in settings.items())]).encode(),
             "programs": "".join(shlex.join(map(str, program)) + "\n" for program in programs).encode()}
    files |= {f"modules/{path.stem}": content(path) for path in (LINUX / "modules").iterdir()}
    for path in [work / "package", *sorted((work / "package").rglob("*"))]:
        files[str(path.relative_to(work))] = None if path.is_dir() else content(path)
    return files


def machine_command(initrd, board, shares):
    command = ["qemu-system-x86_64", "-nodefaults", "-no-user-config", "-display", "none", "-no-reboot", "-accel",
               "tcg,thread=multi", "-smp", "2", "-m", "1536M", "-kernel", LINUX / "vmlinuz", "-initrd", initrd, "-append",
               KERNEL_OPTIONS, "-serial", "stdio",
               "-chardev", f"socket,id=requests,fd={board.request_end.fileno()}", "-serial", "chardev:requests",
               "-chardev", f"socket,id=card,fd={board.ivshmem_end.fileno()}",
               "-device", f"ivshmem-doorbell,chardev=card,vectors={VECTORS},ioeventfd=off"]
    for tag, path in shares.items():
        access = "" if tag == "shared" else ",readonly=on"
        escaped = str(path).replace(",", ",,")
        command += ["-virtfs", f"local,path={escaped},mount_tag={tag},security_model=none,multidevs=remap{access}"]
    return command


def run_machine(initrd, harts, shares):
    """Shows the console, and returns whether init.sh came to its end without a failure."""
    bundled = BUILD / "libexec/pocl-rvx/qemu/usr/bin/qemu-system-riscv64"
    qemu = bundled if bundled.exists() else "qemu-system-riscv64"
    with Board(qemu, harts, f"rv64,v=true,vext_spec=v1.0,vlen={VLEN},rvv_ta_all_1s=on,rvv_ma_all_1s=on") as board:
        with start_child(machine_command(initrd, board, shares), stdout=subprocess.PIPE, text=True, errors="replace",
                         pass_fds=[board.request_end.fileno(), board.ivshmem_end.fileno()]) as machine:
            watchdog = threading.Timer(PATIENCE, machine.kill)
            watchdog.start()
            try:
                lines = []
                for line in filter(None, map(str.rstrip, machine.stdout)):
                    announce(line[3:]) if line.startswith("== ") else print(line, flush=True)
                    lines.append(line)
            finally:
                watchdog.cancel()
                machine.kill()
    return "all steps passed" in lines


def main():
    parser = argparse.ArgumentParser(prog="scripts/test-linux-driver", description=__doc__)
    parser.add_argument("--short", action="store_true", help="fewer kills and programs, and neither DKMS nor udev")
    short = parser.parse_args().short
    cores = 1 if short else 2
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder).resolve()
        announce("Building the module, with sparse")
        sources, kernel = unpack_package(work), kernel_tree(work)
        module = build_with_sparse(sources, kernel, work)
        if not short:
            announce("Building it with DKMS")
            module = build_with_dkms(sources, kernel, work)

        announce("Compiling the OpenCL programs")
        shared = work / "shared"
        shared.mkdir()
        describe(shared / "outside.toml", "qemu", cores, short)
        describe(shared / "card.toml", "accel", cores, short)
        environment = {"OCL_ICD_VENDORS": str(BUILD / "etc/OpenCL/vendors"), "POCL_CACHE_DIR": str(shared / "cache"),
                       "PYOPENCL_NO_CACHE": "1", "HOME": str(shared)}
        programs = opencl_programs(short)
        warm_cache(shared, programs, environment)

        announce("Booting")
        settings = environment | {"RVX_DEVICE": shared / "card.toml", "WORKLOADS": WORKLOADS.parent,
                                  "BUILD": BUILD, "SHARED": shared, "CORES": cores, "USER_ID": USER, "SHORT": int(short),
                                  "TEST_KILLS": 10 if short else 100}
        write_archive(work / "initrd", initial_files(work, module, settings, programs))
        shares = {"usr": "/usr", "etc": "/etc", "workloads": WORKLOADS.parent, "build": BUILD, "shared": shared}
        return 0 if run_machine(work / "initrd", 2 * cores, shares) else "The driver's test failed."


if __name__ == "__main__":
    sys.exit(main())
