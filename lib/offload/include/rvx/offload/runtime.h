// The host's side of offloading: one device, its memory, and one in-order queue. Any thread may call these.
// The headers in this folder compile as C++14 with Clang's extensions, for the host and for the device.
#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>

#pragma GCC visibility push(default)
namespace rvx::offload {

/// There is no device, a launch was refused, or a kernel has failed.
class Error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
  ~Error() override;
};

/// No work-group is larger, on any device.
inline constexpr size_t max_group_items = 1024;

struct DeviceInfo {
  std::string name;
  size_t harts = 0;
  size_t max_group_items = 0;
  size_t local_bytes = 0;
  size_t memory_bytes = 0;
  size_t max_allocation_bytes = 0;
  size_t cores_per_cluster = 0;
};

/// Opens one of the platform's devices until the process ends. Other functions open the first if none is open.
void open_device(size_t index);
const DeviceInfo &device_info();

/// Memory that kernels and the host reach at the same address. Null if there is no room, or if `bytes` is 0.
void *allocate(size_t bytes);
/// Waits for the queue first. A failure found then is kept for the next fence().
void release(void *memory) noexcept;
bool is_device_memory(const void *address);

/// Copies after all that is in the queue. Unless both sides are device memory, it is done when this returns.
void copy(void *to, const void *from, size_t bytes);
void zero(void *memory, size_t bytes);

/// Waits for the queue, and throws the fault report if a kernel has failed since the last fence.
void fence();

/// The launches that are known, through a fence, to have ended on the device without a fault.
uint64_t completed_launches();

class Kernel;

/// Builds a kernel from the image that rvx-c++ embedded. It lives until the process ends.
Kernel &load_kernel(const void *image);
/// The same kernel with its work-items as the vector lanes of one thread; null if it has no such form, or if there
/// is to be no vector code.
Kernel *lanes_kernel_of(Kernel &kernel);
size_t max_group_items_of(const Kernel &kernel);
/// The size of the largest value that the threads of the kernel's teams exchange.
size_t exchange_bytes_of(const Kernel &kernel);

struct Grid {
  size_t groups[3] = {1, 1, 1};
  size_t items[3] = {1, 1, 1}; ///< in a group
  size_t offset[3] = {0, 0, 0};
  size_t local_bytes = 0;
};

/// Returns once `closure` is copied. Profiles and fault reports call the launch `label`.
void enqueue(Kernel &kernel, const void *closure, const Grid &grid, const std::string &label);

/// Temporary device memory for a few launches that belong together. While it exists, other threads cannot enqueue. It
/// may be destroyed before the launches end: the queue is in order, so the memory's next user runs after them.
class Workspace {
public:
  explicit Workspace(size_t bytes);
  ~Workspace();
  Workspace(const Workspace &) = delete;
  Workspace &operator=(const Workspace &) = delete;

  /// Aligned to 128 bytes.
  char *data() const { return data_; }

private:
  char *data_;
};

} // namespace rvx::offload
#pragma GCC visibility pop
