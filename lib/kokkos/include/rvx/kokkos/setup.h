// The macros that add a device backend to a Kokkos that was configured without one.
#pragma once

#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP) || defined(KOKKOS_ENABLE_SYCL) ||                        \
    defined(KOKKOS_ENABLE_OPENACC) || defined(KOKKOS_ENABLE_OPENMPTARGET)
#error "rvx-c++ needs a Kokkos that has host backends only"
#endif

#include <rvx/offload/device.h>

#define KOKKOS_ENABLE_RVX

// Kokkos picks its default space from a fixed list. We ask for OpenMPTarget, which forward.h renames to Rvx.
#define KOKKOS_ENABLE_DEFAULT_DEVICE_TYPE_OPENMPTARGET

// SIMD types must be the same on both sides, and atomics must be real.
#undef KOKKOS_ARCH_AVX
#undef KOKKOS_ARCH_AVX2
#undef KOKKOS_ARCH_AVX512XEON
#undef KOKKOS_ARCH_AVX512MIC
#undef KOKKOS_ARCH_ARM_NEON
#undef KOKKOS_ENABLE_ISA_X86_64
#undef KOKKOS_ENABLE_ATOMICS_BYPASS
#undef KOKKOS_INTERNAL_NOT_PARALLEL

// All that depends on the version is in the folder `versions`.
#if KOKKOS_VERSION >= 40100 && KOKKOS_VERSION < 50000
#include <rvx/kokkos/versions/setup_4.h>
#elif KOKKOS_VERSION >= 30400 && KOKKOS_VERSION < 30500
#include <rvx/kokkos/versions/setup_3.h>
#else
#error "rvx-c++ supports Kokkos 3.4, and 4.1 to 4.6"
#endif
