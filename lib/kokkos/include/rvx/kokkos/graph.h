// The kernels of a graph's nodes. Kokkos's default ones drop their labels.
#pragma once

#include <string>
#include <utility>

namespace Kokkos::Impl {

template <typename NodePolicy, typename Functor, typename Pattern, typename... More>
class GraphNodeKernelImpl<rvx::kokkos::Rvx, NodePolicy, Functor, Pattern, More...>
    : public GraphNodeKernelDefaultImpl<rvx::kokkos::Rvx>,
      public PatternImplSpecializationFromTag<Pattern, Functor, NodePolicy, More..., rvx::kokkos::Rvx>::type {
public:
  using base_t =
      typename PatternImplSpecializationFromTag<Pattern, Functor, NodePolicy, More..., rvx::kokkos::Rvx>::type;
  using Policy = NodePolicy;
  using graph_kernel = GraphNodeKernelImpl;

  template <typename... Arguments>
  GraphNodeKernelImpl(std::string label, const rvx::kokkos::Rvx &, Arguments &&...arguments)
      : base_t(std::forward<Arguments>(arguments)...), label_(std::move(label)) {}

  void execute_kernel() final {
    rvx::kokkos::pending_label() = label_;
    base_t::execute();
  }

private:
  std::string label_;
};

} // namespace Kokkos::Impl
