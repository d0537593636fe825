// An open file of the kernel driver, used through its ioctls alone: the backend has no part in it.
#pragma once

#include "harness.h"
#include "rvx/support/unique_fd.h"
#include "uapi/rvx_accel.h"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <utility>

namespace harness {

inline constexpr const char *card_node = "/dev/accel/accel0";

inline void require(bool holds, const std::string &what) {
  if (!holds)
    throw std::runtime_error(what + " (errno: " + std::strerror(errno) + ")");
}

template <typename Condition>
bool eventually(Condition holds) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::nanoseconds(patience);
  while (!holds())
    if (usleep(2000); std::chrono::steady_clock::now() > end)
      return false;
  return true;
}

/// Changes a parameter of the module for a while.
class Parameter {
public:
  Parameter(const std::string &name, const std::string &value) : path_("/sys/module/rvx/parameters/" + name) {
    const rvx::UniqueFd file(open(path_.c_str(), O_RDONLY));
    require(::read(file.get(), before_, sizeof before_ - 1) > 0 && write_to(path_, value), path_);
  }
  ~Parameter() { write_to(path_, before_); }

  static bool write_to(const std::string &path, const std::string &text) {
    const rvx::UniqueFd file(open(path.c_str(), O_WRONLY));
    return ::write(file.get(), text.data(), text.size()) > 0;
  }

private:
  std::string path_;
  char before_[32] = {};
};

/// It has one buffer, with a page each of code, data and results. The first two are bound.
class RawFile {
public:
  static constexpr uint64_t code = 0x10000, data = 0x20000, own_bytes = 3 * page;
  // The functions in the code. `copy` takes two addresses, and copies a word from the first to the second.
  // `count` never ends, and counts in the first word of the data.
  static constexpr uint64_t nothing = code, endless = code + 4, illegal = code + 8, copy = code + 12, count = code + 32;

  RawFile() : fd_(open(card_node, O_RDWR | O_CLOEXEC)) {
    require(bool(fd_), "open");
    own = create(own_bytes);
    memory_ = static_cast<char *>(map(own.mmap_offset, own_bytes));
    require(memory_ != MAP_FAILED, "mmap");
    const uint32_t instructions[] = {0x00008067,  // ret
                                     0x0000006f,  // j .
                                     0x00000000,  // no instruction
                                     0x00053283,  // ld t0, 0(a0)
                                     0x00853303,  // ld t1, 8(a0)
                                     0x0002b283,  // ld t0, 0(t0)
                                     0x00533023,  // sd t0, 0(t1)
                                     0x00008067,  // ret
                                     0x000202b7,  // lui t0, 0x20
                                     0x0002b303,  // ld t1, 0(t0)
                                     0x00130313,  // addi t1, t1, 1
                                     0x0062b023,  // sd t1, 0(t0)
                                     0xff5ff06f}; // j .-12
    std::memcpy(memory_, instructions, sizeof instructions);
    require(bind({own.handle, DRM_RVX_BIND_EXECUTE, 0, page, code}) == 0, "bind");
    require(bind({own.handle, DRM_RVX_BIND_WRITE, page, page, data}) == 0, "bind");
  }
  RawFile(const RawFile &) = delete;
  ~RawFile() { munmap(memory_, own_bytes); }

  /// These return errno, or 0.
  int call(unsigned long request, void *argument) const { return ioctl(fd_.get(), request, argument) ? errno : 0; }
  int bind(drm_rvx_bind request) const { return call(DRM_IOCTL_RVX_BIND, &request); }
  int unbind(drm_rvx_unbind request) const { return call(DRM_IOCTL_RVX_UNBIND, &request); }
  int submit(drm_rvx_submit request) const { return call(DRM_IOCTL_RVX_SUBMIT, &request); }

  /// A call that must succeed. Returns the argument as the driver left it.
  template <typename T>
  T must(unsigned long request, T argument) const {
    require(call(request, &argument) == 0, "ioctl " + std::to_string(_IOC_NR(request)));
    return argument;
  }
  drm_rvx_info info() const { return must(DRM_IOCTL_RVX_INFO, drm_rvx_info{}); }
  drm_rvx_create create(uint64_t bytes) const { return must(DRM_IOCTL_RVX_CREATE, drm_rvx_create{.size = bytes}); }
  void close(uint32_t handle) const { must(DRM_IOCTL_GEM_CLOSE, drm_gem_close{.handle = handle}); }

  void *map(uint64_t offset, size_t bytes, int flags = MAP_SHARED) const {
    return mmap(nullptr, bytes, PROT_READ | PROT_WRITE, flags, fd_.get(), static_cast<off_t>(offset));
  }
  volatile uint64_t *words() const { return reinterpret_cast<uint64_t *>(memory_ + page); }
  const volatile drm_rvx_result &result() const { return *reinterpret_cast<drm_rvx_result *>(memory_ + 2 * page); }

  drm_rvx_submit launch(uint64_t function) const {
    return {.function = function,
            .num_groups = {1, 1, 1},
            .result_offset = 2 * page,
            .result_handle = own.handle,
            .work_dim = 1};
  }

  /// Returns a sync object with the launch's fence.
  uint32_t start(drm_rvx_submit request) const {
    request.signal_handle = must(DRM_IOCTL_SYNCOBJ_CREATE, drm_syncobj_create{}).handle;
    return must(DRM_IOCTL_RVX_SUBMIT, request).signal_handle;
  }

  uint32_t finish(uint32_t sync_object) const {
    const auto end = std::chrono::steady_clock::now().time_since_epoch() + std::chrono::nanoseconds(patience);
    must(DRM_IOCTL_SYNCOBJ_WAIT, drm_syncobj_wait{.handles = reinterpret_cast<uintptr_t>(&sync_object),
                                                  .timeout_nsec = end.count(),
                                                  .count_handles = 1});
    return result().status;
  }
  uint32_t run(const drm_rvx_submit &request) const { return finish(start(request)); }

  uint32_t run_copy(uint64_t from, uint64_t to) const {
    const uint64_t arguments[] = {from, to};
    drm_rvx_submit request = launch(copy);
    request.arguments = reinterpret_cast<uintptr_t>(arguments);
    request.argument_size = sizeof arguments;
    return run(request);
  }

  rvx::UniqueFd export_fence(uint32_t sync_object) const {
    const drm_syncobj_handle request{.handle = sync_object, .flags = DRM_SYNCOBJ_HANDLE_TO_FD_FLAGS_EXPORT_SYNC_FILE};
    return rvx::UniqueFd(must(DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD, request).fd);
  }
  uint32_t import_fence(const rvx::UniqueFd &fence) const {
    const drm_syncobj_handle request{.handle = must(DRM_IOCTL_SYNCOBJ_CREATE, drm_syncobj_create{}).handle,
                                     .flags = DRM_SYNCOBJ_FD_TO_HANDLE_FLAGS_IMPORT_SYNC_FILE,
                                     .fd = fence.get()};
    return must(DRM_IOCTL_SYNCOBJ_FD_TO_HANDLE, request).handle;
  }

  drm_rvx_create own{};

private:
  rvx::UniqueFd fd_;
  char *memory_ = nullptr;
};

/// The card's free memory, once no closed file has any left to give back.
inline uint64_t settled_free_memory(const RawFile &file) {
  for (uint64_t before = 0;; usleep(200000))
    if (const uint64_t now = file.info().memory_free; std::exchange(before, now) == now)
      return now;
}

} // namespace harness
