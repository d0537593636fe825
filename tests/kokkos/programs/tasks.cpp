// A program that rvx-c++ must refuse. It is valid where the default space is the host's.
#include <Kokkos_Core.hpp>

namespace {

struct Task {
  using value_type = int;

  template <typename Member>
  KOKKOS_FUNCTION void operator()(Member &, int &result) const {
    result = 0;
  }
};

} // namespace

int main() {
  using Scheduler = Kokkos::TaskScheduler<Kokkos::DefaultExecutionSpace>;
  const Kokkos::ScopeGuard guard;
  Scheduler scheduler(Scheduler::memory_space(), 1 << 16, 64, 1024, 4096);
  const auto future = Kokkos::host_spawn(Kokkos::TaskSingle(scheduler), Task());
  Kokkos::wait(scheduler);
  return future.get();
}
