// The backend, in the order in which Kokkos's templates need its parts.
#pragma once

// clang-format off
#include <rvx/kokkos/spaces.h>
#include RVX_KOKKOS_SPACES
#include <rvx/kokkos/team_policy.h>
#include <rvx/kokkos/nested.h>
#include <rvx/kokkos/dispatch.h>
#include <rvx/kokkos/dependencies.h>
#include <rvx/kokkos/tokens.h>
#include <rvx/kokkos/kernels_library.h>
#include RVX_KOKKOS_PATTERNS
// clang-format on
