// Kokkos 4, before it names its default spaces.
#pragma once

namespace Kokkos {
using SharedSpace = Experimental::RvxSharedSpace;
using SharedHostPinnedSpace = Experimental::RvxSharedSpace;
} // namespace Kokkos

namespace rvx::kokkos {
/// A policy as the tools' hooks take it.
template <typename Policy>
#if KOKKOS_VERSION >= 40500
using Hooked = const Policy;
#else
using Hooked = Policy;
#endif
} // namespace rvx::kokkos
