// Kokkos 5: what it adds to the patterns of version 4.
#pragma once

#include <rvx/kokkos/versions/patterns_4.h>

namespace Kokkos::Impl {

/// The base of a RangePolicy that is given a team. It is the same as a TeamVectorRange.
template <typename Index>
struct TeamVectorRangeBoundariesStruct<Index, rvx::kokkos::TeamMember>
    : rvx::kokkos::NestedRange<Index, rvx::offload::Level::Both> {
  TeamVectorRangeBoundariesStruct(const rvx::kokkos::TeamMember &team, Index begin, Index end)
      : TeamVectorRangeBoundariesStruct::NestedRange{team, begin, end} {}
};

// tokens.h has opened this namespace early. In Kokkos::Impl, it then hides the one that graphs mean by the name.
namespace Experimental {
using namespace Kokkos::Experimental;
} // namespace Experimental

} // namespace Kokkos::Impl
