// This must not compile. It declares the two templates as KokkosKernels does.
#include <Kokkos_Core.hpp>

namespace KokkosKernels::Experimental {
template <typename, typename, typename, typename, typename, typename>
class KokkosKernelsHandle {};
} // namespace KokkosKernels::Experimental

namespace KokkosSparse::Impl {
template <typename, typename, typename, typename, typename, typename, typename>
class KokkosSPGEMM {};
} // namespace KokkosSparse::Impl

template <typename Space, typename Memory = typename Space::memory_space>
using Product = KokkosSparse::Impl::KokkosSPGEMM<
    KokkosKernels::Experimental::KokkosKernelsHandle<int, int, double, Space, Memory, Memory>, int, int, int, int, int,
    int>;

Product<Kokkos::DefaultHostExecutionSpace> on_the_host;
Product<Kokkos::DefaultExecutionSpace> on_the_device;
