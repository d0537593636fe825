// Pools of random states that need no lock on the device. A lock would cost the kernel its vector lanes, since lanes
// that run in lockstep cannot wait for each other.
#pragma once

#include <rvx/offload/runtime.h>

#include <algorithm>

namespace rvx::kokkos {

/// Has a state for each work-item that can be in progress at once, as the host's backends have one for each thread.
template <typename LockingPool>
class RandomPool : public LockingPool {
  using Space = typename LockingPool::device_type::execution_space;
  static constexpr bool is_on_device = std::is_same<Space, Rvx>::value;

public:
  RandomPool() = default;
#if KOKKOS_VERSION >= 50000
  RandomPool(uint64_t seed, uint64_t states) : RandomPool(Space(), seed, states) { Space().fence(); }
  RandomPool(const Space &space, uint64_t seed, uint64_t states = Space().concurrency())
      : LockingPool(space, seed, enough(states)), cores_per_cluster_(count_cores()) {}
#else
  RandomPool(uint64_t seed, int states) { init(seed, states); }
  void init(uint64_t seed, int states) {
    cores_per_cluster_ = count_cores();
    LockingPool::init(seed, int(enough(states)));
  }
#endif

  using LockingPool::get_state;
  auto get_state() const {
    namespace device = offload::device;
    if constexpr (is_on_device) {
      const size_t hart = device::cluster_id() * cores_per_cluster_ + device::core_id();
      const size_t item = device::local_id(1) * device::local_size(0) + device::local_id(0);
      return LockingPool::get_state(int(hart * offload::max_group_items + item));
    } else {
      return LockingPool::get_state();
    }
  }

private:
  static uint64_t enough(uint64_t states) {
    return is_on_device ? std::max<uint64_t>(states, Rvx::concurrency()) : states;
  }
  static unsigned count_cores() { return is_on_device ? unsigned(offload::device_info().cores_per_cluster) : 0; }

  unsigned cores_per_cluster_ = 0;
};

} // namespace rvx::kokkos

namespace Kokkos {

#define RVX_KOKKOS_RANDOM_POOL(Generator)                                                                              \
  template <typename Device = DefaultExecutionSpace>                                                                   \
  class Generator##_Pool : public rvx::kokkos::RandomPool<Generator##_LockingPool<Device>> {                           \
  public:                                                                                                              \
    Generator##_Pool() = default;                                                                                      \
    using rvx::kokkos::RandomPool<Generator##_LockingPool<Device>>::RandomPool;                                        \
    Generator##_Pool(uint64_t seed) : Generator##_Pool(seed, typename Device::execution_space().concurrency()) {}      \
  };
RVX_KOKKOS_RANDOM_POOL(Random_XorShift64)
RVX_KOKKOS_RANDOM_POOL(Random_XorShift1024)
#undef RVX_KOKKOS_RANDOM_POOL

} // namespace Kokkos
