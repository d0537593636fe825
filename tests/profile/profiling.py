"""What the tests of profiles share."""

import json
import textwrap
from types import SimpleNamespace

import rvx_testing
from rvx_testing import RVX, python_command

DEVICE = """
    version = 1
    name = "{name}"
    isa = "rv64gcv"
    clusters = 1
    cores = {cores}
"""

HELPERS = """
import ctypes

def set_label(kernel, label):
    CL_KERNEL_EXEC_INFO_LABEL_RVX = 0x10F00
    text = label.encode() + b"\\0"
    assert ctypes.CDLL("libOpenCL.so.1").clSetKernelExecInfo(
        ctypes.c_void_p(kernel.int_ptr), CL_KERNEL_EXEC_INFO_LABEL_RVX, ctypes.c_size_t(len(text)), text) == 0

LOOP = '''kernel void loop(global int *p, int n) {
  int x = p[get_global_id(0)];
  for (int i = 0; i < n; ++i) x = x * x + (x >> 3) + i;
  p[get_global_id(0)] = x;
}'''
"""

# Each would end its element or attribute, and load or run something, if it were taken for markup.
MARKUP = "</title></svg></script>'\"><img src=x onerror=document.title=1><script>document.title=1</script>&lt;"
MARKUP_PROGRAM = f"""
    queue = open_queue()
    buffer = upload(queue, np.zeros(1024, np.int32))
    markup = {MARKUP!r}
    kernel = build(queue, '#line 1 "<img src=y>.cl"\\n' + LOOP.replace("+ i;", "+ i; // " + markup)).loop
    set_label(kernel, markup + "\\x1b[2J")
    for rounds in (20, 30):
        kernel(queue, (1024,), (256,), buffer, np.int32(rounds)).wait()
"""


class TestCase(rvx_testing.TestCase):
    def device(self, cores=2, name="test", more=""):
        return self.description(textwrap.dedent(DEVICE.format(name=name, cores=cores)) + more)

    def profile(self, code, *flags, **environment):
        """Runs the code under `rvx prof`. Gives its file, what that holds, the kernels in it and the report."""
        file = self.folder() / "profile.json"
        environment = {"RVX_FUSION": "off", "RVX_DEVICE": self.device()} | environment
        result = self.succeed([RVX, "prof", "--json", file, *flags, "--",
                               *python_command(HELPERS + textwrap.dedent(code))], **environment)
        stored = json.loads(file.read_text())
        return SimpleNamespace(file=file, stored=stored, kernels=stored["kernels"], report=result.stderr,
                               output=result.stdout)
