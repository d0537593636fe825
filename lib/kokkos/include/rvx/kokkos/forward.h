#pragma once

#include <cstdint>
#include <string>
#include <type_traits>

namespace Kokkos::Experimental {

class Rvx;

template <bool HostAccessible>
class RvxMemory;

/// The default memory space. The host reaches it through mirrors, as it does a GPU's.
using RvxSpace = RvxMemory<false>;
/// The host may use this one directly, after a fence.
using RvxSharedSpace = RvxMemory<true>;

} // namespace Kokkos::Experimental

namespace rvx::kokkos {

using Kokkos::Experimental::Rvx;
using Kokkos::Experimental::RvxMemory;
using Kokkos::Experimental::RvxSpace;

/// The label of the dispatch that this thread is making.
inline std::string &pending_label() {
  thread_local std::string label;
  return label;
}

template <typename Policy>
using IfOnRvx = std::enable_if_t<std::is_same<typename Policy::execution_space, Rvx>::value, bool>;

} // namespace rvx::kokkos

#include RVX_KOKKOS_FORWARD

// Kokkos passes a loop's label only to its hooks for profiling tools, and not to the backend. Registering as a tool
// would displace the user's own, and add a fence to every launch. So we overload the hooks for our execution space:
// these save the label, and then call Kokkos's.
namespace Kokkos::Tools::Impl {

template <typename Policy, typename Functor>
struct RvxHooks;

template <template <typename...> class Policy, typename... Traits, typename Functor,
          rvx::kokkos::IfOnRvx<Policy<Traits...>> = true>
auto begin_parallel_for(rvx::kokkos::Hooked<Policy<Traits...>> &policy, Functor &functor, const std::string &label,
                        uint64_t &id) {
  rvx::kokkos::pending_label() = label;
  return RvxHooks<Policy<Traits...>, Functor>::begin_for(policy, functor, label, id);
}

template <template <typename...> class Policy, typename... Traits, typename Functor,
          rvx::kokkos::IfOnRvx<Policy<Traits...>> = true>
auto begin_parallel_scan(rvx::kokkos::Hooked<Policy<Traits...>> &policy, Functor &functor, const std::string &label,
                         uint64_t &id) {
  rvx::kokkos::pending_label() = label;
  return RvxHooks<Policy<Traits...>, Functor>::begin_scan(policy, functor, label, id);
}

template <typename Reducer, template <typename...> class Policy, typename... Traits, typename Functor,
          rvx::kokkos::IfOnRvx<Policy<Traits...>> = true>
auto begin_parallel_reduce(rvx::kokkos::Hooked<Policy<Traits...>> &policy, Functor &functor, const std::string &label,
                           uint64_t &id) {
  rvx::kokkos::pending_label() = label;
  return RvxHooks<Policy<Traits...>, Functor>::template begin_reduce<Reducer>(policy, functor, label, id);
}

} // namespace Kokkos::Tools::Impl

// Kokkos_Core_fwd.hpp is about to name the default spaces, and these macros make it name ours. The overlay's
// Kokkos_Core_fwd.hpp undefines them straight afterwards.
#define RVX_KOKKOS_RENAMING
#define OpenMPTarget Rvx
#define OpenACC Rvx
#define SharedSpace HostSharedSpace
#define SharedHostPinnedSpace HostSharedPinnedSpace
