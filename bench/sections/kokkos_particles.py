"""What lanes gain for neighbour lists in Kokkos."""

from common import BENCH, BUILD, Report, profile, run, scratch, table
from kokkos_programs import KOKKOS_HEADERS

TITLE = "Neighbour lists in Kokkos"
PLACE = 82

DEVICE = "spacemit-x60"


def measure() -> Report:
    with scratch() as folder:
        program = folder / "particles"
        run([BUILD / "bin/rvx-c++", "-DNDEBUG", "-isystem", KOKKOS_HEADERS, BENCH / "kokkos/particles.cpp",
             "-ltrilinos_kokkoscore", "-o", program])
        ours, scalar = [profile([program], RVX_FUSION="off", RVX_DEVICE=DEVICE, RVX_VECTORIZE=mode)
                        for mode in ("auto", "off")]
    cycles = {name: (ours[name]["cycles"], scalar[name]["cycles"]) for name in ("search", "forces")}
    rows = [[f"`{name}`", f"{lanes:,}", f"{plain:,}", f"{plain / lanes:.2f}"] for name, (lanes, plain) in cycles.items()]
    return Report([], f"""
`bench/kokkos/particles.cpp` has kernels of the kinds that [miniMD](#minimd-and-kokkoskernels) has, for about 3,900
particles in doubles. The figures are modelled `cycles` on `{DEVICE}`, with Debian's Kokkos 3.4.

{table(["kernel", "cycles", "as scalar code", "gain"], rows)}
""")
