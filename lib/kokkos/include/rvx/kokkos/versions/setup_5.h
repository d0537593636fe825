// Kokkos 5, before any of its declarations. A backend needs little more than in version 4.
#pragma once

#include <rvx/kokkos/versions/setup_4.h>

#undef RVX_KOKKOS_PATTERNS
#define RVX_KOKKOS_PATTERNS <rvx/kokkos/versions/patterns_5.h>

// A View is now an mdspan, whose own handler prints to the host's stderr.
#if defined(__RVX_DEVICE__) && !defined(MDSPAN_IMPL_PRECONDITION_VIOLATION_HANDLER)
#define MDSPAN_IMPL_PRECONDITION_VIOLATION_HANDLER(condition, file, line) ::rvx::offload::device::abort(condition)
#endif
