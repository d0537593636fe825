// Renames Kokkos's pools, so that those of rvx/kokkos/random.h can take their names and build on them.
#pragma clang system_header
#pragma once
#include <Kokkos_Core.hpp>

#define Random_XorShift64_Pool Random_XorShift64_LockingPool
#define Random_XorShift1024_Pool Random_XorShift1024_LockingPool
#include_next <Kokkos_Random.hpp>
#undef Random_XorShift64_Pool
#undef Random_XorShift1024_Pool

#include <rvx/kokkos/random.h>
