// Pools of random states that need no lock on the device. A lock would cost the kernel its vector lanes, since lanes
// that run in lockstep cannot wait for each other.
#pragma once

#include <rvx/offload/runtime.h>

#include <algorithm>

namespace rvx::kokkos {

/// Has a state for each work-item that can be in progress at once, as the host's backends have one for each thread.
template <typename LockingPool>
class RandomPool : public LockingPool {
  static constexpr bool is_on_device = std::is_same<typename LockingPool::device_type::execution_space, Rvx>::value;

public:
  void init(uint64_t seed, int states) {
    if (is_on_device) {
      cores_per_cluster_ = unsigned(offload::device_info().cores_per_cluster);
      states = std::max(states, Rvx::concurrency());
    }
    LockingPool::init(seed, states);
  }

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
  unsigned cores_per_cluster_ = 0;
};

} // namespace rvx::kokkos

namespace Kokkos {

#define RVX_KOKKOS_RANDOM_POOL(Generator)                                                                              \
  template <typename Device = DefaultExecutionSpace>                                                                   \
  class Generator##_Pool : public rvx::kokkos::RandomPool<Generator##_LockingPool<Device>> {                           \
  public:                                                                                                              \
    Generator##_Pool() = default;                                                                                      \
    Generator##_Pool(uint64_t seed) { this->init(seed, typename Device::execution_space().concurrency()); }            \
  };
RVX_KOKKOS_RANDOM_POOL(Random_XorShift64)
RVX_KOKKOS_RANDOM_POOL(Random_XorShift1024)
#undef RVX_KOKKOS_RANDOM_POOL

} // namespace Kokkos
