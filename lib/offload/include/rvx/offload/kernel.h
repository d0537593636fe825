// A closure is an object with `void operator()(char *local_memory) const`. A launch passes its bytes to the device,
// where no constructor or destructor runs on them, and calls it once for each work-item.
#pragma once

#include "rvx/offload/device.h"
#include "rvx/offload/runtime.h"

#ifndef __RVX_OFFLOAD__
#error "rvx/offload needs the compiler rvx-c++"
#endif

/// A marker, which rvx-c++ replaces. It compiles each source for the host and for the device, pairs the calls in the
/// two by `name`, and checks that the closure at `shape` has the same layout in both. On the host, the call then gives
/// the kernel's image, which is the device's code for `entry`.
extern "C" const void *__rvx_offload_image(const char *name, const char *description, void *shape, void (*entry)());

namespace rvx::offload {

/// A bytewise copy of a T, on which no constructor or destructor runs. It is valid only while the original lives.
template <typename T>
union Bits {
  T value;

  Bits() {}
  Bits(const T &original) { __builtin_memcpy(static_cast<void *>(this), __builtin_addressof(original), sizeof(T)); }
  Bits(const Bits &other) : Bits(other.value) {}
  ~Bits() {}
};

namespace detail {

template <typename Closure>
void entry(const Closure *closure, char *local_memory) {
  (*closure)(local_memory);
}

template <typename Closure>
#ifdef __RVX_DEVICE__
[[gnu::used]] // the host code that calls this may be dropped from the device's compile
#endif
const void *image_of() {
  Bits<Closure> shape;
  // Naming the entry on the host too gives the user its warnings there. The host generates no code for it.
  return __rvx_offload_image(__builtin_sycl_unique_stable_name(Closure), __PRETTY_FUNCTION__, &shape,
                             device::is_device ? reinterpret_cast<void (*)()>(&entry<Closure>) : nullptr);
}

constexpr uint64_t divide_up(uint64_t value, uint64_t divisor) { return value / divisor + (value % divisor != 0); }
constexpr uint64_t round_up(uint64_t value, uint64_t step) { return divide_up(value, step) * step; }

/// Enough groups that harts which finish early find more to do.
inline size_t balanced_groups() {
  constexpr size_t groups_per_hart = 4;
  return groups_per_hart * device_info().harts;
}

} // namespace detail

template <typename Closure>
Kernel &kernel_of() {
  static Kernel &kernel = load_kernel(detail::image_of<Closure>());
  return kernel;
}

template <typename Closure>
void launch(const std::string &label, const Grid &grid, const Closure &closure) {
  offload::enqueue(kernel_of<Closure>(), __builtin_addressof(closure), grid, label);
}

} // namespace rvx::offload
