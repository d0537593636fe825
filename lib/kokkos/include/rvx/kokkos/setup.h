// The macros that add a device backend to a Kokkos that was configured without one.
#pragma once

#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP) || defined(KOKKOS_ENABLE_SYCL) ||                        \
    defined(KOKKOS_ENABLE_OPENACC) || defined(KOKKOS_ENABLE_OPENMPTARGET)
#error "rvx-c++ needs a Kokkos that has host backends only"
#endif

#include <rvx/offload/device.h>

#define KOKKOS_ENABLE_RVX

// Kokkos picks its default space from a fixed list. We ask for OpenMPTarget, or for OpenACC where that is no longer on
// the list. forward.h renames both to Rvx.
#if KOKKOS_VERSION >= 50000
#define KOKKOS_ENABLE_DEFAULT_DEVICE_TYPE_OPENACC
#else
#define KOKKOS_ENABLE_DEFAULT_DEVICE_TYPE_OPENMPTARGET
#endif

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
#if KOKKOS_VERSION >= 50200 && KOKKOS_VERSION < 50300
#include <rvx/kokkos/versions/setup_5.h>
#elif KOKKOS_VERSION >= 40100 && KOKKOS_VERSION < 50000
#include <rvx/kokkos/versions/setup_4.h>
#elif KOKKOS_VERSION >= 30400 && KOKKOS_VERSION < 30500
#include <rvx/kokkos/versions/setup_3.h>
#else
#error "rvx-c++ supports Kokkos 3.4, 4.1 to 4.6, and 5.2"
// A missing file ends the compile, which would else bury that message under others.
#include <rvx/kokkos/versions/no_backend_for_this_version.h>
#endif
