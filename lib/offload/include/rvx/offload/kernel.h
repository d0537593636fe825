// A closure is an object with `void operator()(char *local_memory) const`. A launch passes its bytes to the device,
// where no constructor or destructor runs on them, and calls it once for each work-item.
#pragma once

#include "rvx/offload/device.h"
#include "rvx/offload/runtime.h"

#ifndef __RVX_OFFLOAD__
#error "rvx/offload needs the compiler rvx-c++"
#endif

/// rvx-c++ pairs the calls in the two compiles by `name`, compares `shape`, and gives the host the image of `entry`.
extern "C" const void *__rvx_offload_image(const char *name, const char *description, void *shape, void (*entry)());

namespace rvx::offload {

/// The bytes of a T, which stay valid while the original lives.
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
[[gnu::used]] // host code that launches may be dead in this compile
#endif
const void *image_of() {
  Bits<Closure> shape;
  // The host checks the entry, for its warnings, and generates no code for it.
  return __rvx_offload_image(__builtin_sycl_unique_stable_name(Closure), __PRETTY_FUNCTION__, &shape,
                             device::is_device ? reinterpret_cast<void (*)()>(&entry<Closure>) : nullptr);
}

constexpr uint64_t divide_up(uint64_t value, uint64_t divisor) { return value / divisor + (value % divisor != 0); }
constexpr uint64_t round_up(uint64_t value, uint64_t step) { return divide_up(value, step) * step; }

/// Enough groups that harts which finish early find more to do.
inline size_t balanced_groups() { return 4 * device_info().harts; }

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
