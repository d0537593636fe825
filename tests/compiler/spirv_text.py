"""Kernels in SPIR-V's text form, with the declarations that every test needs."""

import subprocess

import pyopencl as cl

from on_device import context

BITS = {"uchar": 8, "ushort": 16, "uint": 32, "ulong": 64}
CAPABILITIES = ["Addresses", "Linkage", "Kernel", "Int8", "Int16", "Int64", "Vector16"]
WIDTHS = [1, 2, 3, 4, 8, 16]


def type_name(element, width=1):
    return f"%{element}{width if width > 1 else ''}"


def declarations():
    lines = ["%void = OpTypeVoid", "%bool = OpTypeBool", "%float = OpTypeFloat 32",
             "%float_pointer = OpTypePointer CrossWorkgroup %float"]
    for element, bits in BITS.items():
        for width in WIDTHS:
            name = type_name(element, width)
            lines.append(f"{name} = OpTypeInt {bits} 0" if width == 1 else f"{name} = OpTypeVector %{element} {width}")
            lines.append(f"{name}_pointer = OpTypePointer CrossWorkgroup {name}")
    lines += [f"%{number} = OpConstant %uint {value}" for value, number in enumerate(["zero", "one", "two", "three"])]
    return "\n".join(lines + ["%id_pointer = OpTypePointer Input %ulong3", "%id = OpVariable %id_pointer Input"])


def kernel(name, body, **parameters):
    """Each parameter is a buffer of its type. In `body`, `$a` is the work-item's element of `a`, `$a_at` is its address,
    and any other `$name` is an id of this kernel's own."""
    lines = ["$ = OpFunction %void None $_type"]
    lines += [f"${each}_base = OpFunctionParameter {kind}_pointer" for each, kind in parameters.items()]
    lines += ["$start = OpLabel", "$ids = OpLoad %ulong3 %id", "$index = OpCompositeExtract %ulong $ids 0"]
    for each, kind in parameters.items():
        lines += [f"${each}_at = OpInBoundsPtrAccessChain {kind}_pointer ${each}_base $index",
                  f"${each} = OpLoad {kind} ${each}_at"]
    text = "\n".join([*lines, body, "OpReturn", "OpFunctionEnd"]).replace("$", f"%{name}_")
    signature = f"%{name}__type = OpTypeFunction %void " + " ".join(f"{kind}_pointer" for kind in parameters.values())
    return name, signature, text


def assemble(*kernels, capabilities="", extensions="", modes="", names="", decorations="", types="", functions="",
             version="1.4"):
    text = "\n".join([
        *(f"OpCapability {each}" for each in [*CAPABILITIES, *capabilities.split()]),
        *(f'OpExtension "{each}"' for each in extensions.split()),
        "OpMemoryModel Physical64 OpenCL", *(f'OpEntryPoint Kernel %{name}_ "{name}" %id' for name, _, _ in kernels),
        modes, names, "OpDecorate %id BuiltIn GlobalInvocationId", decorations, declarations(), types,
        *(signature for _, signature, _ in kernels), functions, *(code for _, _, code in kernels)])
    return subprocess.run(["spirv-as", "--target-env", "spv" + version, "-o", "-", "-"], input=text.encode(),
                          stdout=subprocess.PIPE, check=True).stdout


def build(*kernels, **sections):
    return cl.Program(context, assemble(*kernels, **sections)).build()
