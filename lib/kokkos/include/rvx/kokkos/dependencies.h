// Work whose order comes from dependencies. A WorkGraphPolicy runs on the device; a task scheduler is refused.
#pragma once

#include <rvx/kokkos/dispatch.h>

namespace rvx::kokkos {

/// One on each hart. It takes work that is ready until none is left.
template <typename Policy, typename Functor>
struct GraphWorker {
  Policy graph;
  Functor functor;

  void operator()(char *) const {
    offload::device::may_wait();
    for (int32_t work = graph.pop_work(); work != Policy::COMPLETED_TOKEN; work = graph.pop_work())
      if (work != Policy::END_TOKEN) {
        Kokkos::memory_fence(); // pop_work does not order the reads of what earlier work wrote on other harts
        rvx::kokkos::call_tagged<Policy>(functor, work);
        graph.completed_work(work);
      }
  }
};

/// Kokkos::wait names this member of a scheduler. With it, the refusal below stays the only error.
struct RefusedScheduler {
  struct specialization {
    template <typename Scheduler>
    static void execute(const Scheduler &) {}
  };
};

} // namespace rvx::kokkos

namespace Kokkos {

template <typename... Traits>
class WorkGraphPolicy;

template <typename Functor, typename... Traits>
class Impl::ParallelFor<Functor, WorkGraphPolicy<Traits...>, Experimental::Rvx> {
public:
  ParallelFor(const Functor &functor, const WorkGraphPolicy<Traits...> &policy) : worker_{policy, functor} {}

  void execute() const {
    rvx::offload::Grid grid;
    grid.groups[0] = rvx::offload::device_info().harts;
    rvx::offload::launch(rvx::kokkos::take_label<Functor>(), grid, worker_);
  }

private:
  rvx::kokkos::GraphWorker<WorkGraphPolicy<Traits...>, Functor> worker_;
};

#define RVX_KOKKOS_REFUSE_SCHEDULER(Scheduler)                                                                         \
  template <typename Space, typename Queue>                                                                            \
  class Scheduler;                                                                                                     \
  template <typename Queue>                                                                                            \
  class Scheduler<Experimental::Rvx, Queue> : public rvx::kokkos::RefusedScheduler {                                   \
    static_assert(false, "the Rvx space has no task scheduler; use a WorkGraphPolicy, or a host space");               \
  };
RVX_KOKKOS_REFUSE_SCHEDULER(SimpleTaskScheduler)
RVX_KOKKOS_REFUSE_SCHEDULER(BasicTaskScheduler)
#undef RVX_KOKKOS_REFUSE_SCHEDULER

} // namespace Kokkos
