"""What writing a kernel in Kokkos costs over OpenCL C, and whether its loops are fused."""

from common import BENCH, BUILD, PYTHON, BenchError, Report, Target, profile, run, scratch, table
from kokkos_programs import KOKKOS_HEADERS, total
from slot_counts import DEVICE

TITLE = "Kokkos"
PLACE = 80

KERNELS = [f"{name}_{real}" for name in ("axpy", "prime_axpy", "dot", "stencil") for real in ("float", "double")]
CHAIN_LENGTH = 4


def measure() -> Report:
    if not (KOKKOS_HEADERS / "Kokkos_Core.hpp").exists():
        raise BenchError("Kokkos is missing: install the package libtrilinos-kokkos-dev")
    with scratch() as folder:
        program = folder / "kernels"
        run([BUILD / "bin/rvx-c++", "-O2", "-DNDEBUG", "-isystem", KOKKOS_HEADERS, BENCH / "kokkos/kernels.cpp",
             "-ltrilinos_kokkoscore", "-o", program])
        kokkos = profile([program], RVX_FUSION="off", RVX_DEVICE=str(DEVICE))
        chains = {mode: profile([program, "chain"], RVX_FUSION=mode, RVX_DEVICE=str(DEVICE))
                  for mode in ("off", "auto", "always")}
    opencl = profile([*PYTHON, BENCH / "kokkos/reference.py"], RVX_FUSION="off", RVX_DEVICE=str(DEVICE))

    slots = {name: (total(kokkos, name, "slots"), total(opencl, name, "slots")) for name in KERNELS}
    if not all(theirs for _, theirs in slots.values()):
        raise BenchError("this QEMU cannot count slots")
    ratios = {name: ours / theirs for name, (ours, theirs) in slots.items()}
    costs = {mode: [total(kernels, "chain", cost) for cost in ("launches", "bytes_loaded", "bytes_stored")]
             for mode, kernels in chains.items()}
    steps = costs["off"][0] / CHAIN_LENGTH
    targets = [Target("Kokkos: slots over those of OpenCL C, worst kernel", max(ratios.values()), 1.25, at_least=False),
               Target(f"Kokkos: launches for a chain of {CHAIN_LENGTH} `parallel_for`s, with `RVX_FUSION=always`",
                      costs["always"][0] / steps, 1, at_least=False)]
    kernel_rows = [[f"`{name}`", *(f"{count:,}" for count in slots[name]), f"{ratios[name]:.2f}"] for name in KERNELS]
    chain_rows = [[f"`{mode}`", *(f"{count:,}" for count in counts)] for mode, counts in costs.items()]
    return Report(targets, f"""
`bench/kokkos` has each kernel in Kokkos (Debian's 3.4) and in OpenCL C, on 2²⁰ elements or a plane of 1026 × 514;
`prime_axpy` has 1,000,003 elements, so both sides test their bounds. The Kokkos `dot` includes the launch that joins
its partial sums; the OpenCL one leaves its 8 to the host.

{table(["kernel", "slots in Kokkos", "slots in OpenCL C", "ratio"], kernel_rows)}

The chain runs {steps:.0f} times over 65,536 floats, with a fence after each.

{table(["`RVX_FUSION`", "launches", "bytes loaded", "bytes stored"], chain_rows)}
""")
