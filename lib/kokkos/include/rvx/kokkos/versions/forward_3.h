// Kokkos 3, before it names its default spaces.
#pragma once

// Views then count no references on the device, and the active memory space is `void`: see spaces_3.h.
#ifdef __RVX_DEVICE__
#undef KOKKOS_ACTIVE_EXECUTION_MEMORY_SPACE_HOST
#endif

namespace rvx::kokkos {
/// A policy as the tools' hooks take it.
template <typename Policy>
using Hooked = Policy;
} // namespace rvx::kokkos
