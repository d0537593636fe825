// Kokkos's graphs for backends without their own. Ours differs in one class.
#pragma clang system_header
#include_next <impl/Kokkos_Default_GraphNodeKernel.hpp>

#include <rvx/kokkos/graph.h>
