#include "card_file.h"

#include "error.h"
#include "host.h"

#include <algorithm>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

namespace rvx::kmd::accel {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(int error, const std::string &action) {
  if (error == ENODEV)
    throw Error(RVX_ERROR_DEVICE_LOST, "cannot " + action + ": the card has been removed");
  errno = error;
  throw_errno("cannot " + action, error == ENOMEM ? RVX_ERROR_OUT_OF_MEMORY : RVX_ERROR_SYSTEM);
}

template <typename Release>
Handle make_handle(uint32_t number, Release release) {
  return {new uint32_t(number), [release](const uint32_t *handle) {
            release(*handle);
            delete handle;
          }};
}

/// The kernel takes the end of a wait on CLOCK_MONOTONIC.
int64_t deadline_after(uint64_t timeout_ns) {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  const uint64_t now = time.tv_sec * second + time.tv_nsec;
  return static_cast<int64_t>(now + std::min<uint64_t>(timeout_ns, INT64_MAX - now));
}

} // namespace

fs::path find_card() {
  std::vector<fs::path> nodes;
  std::error_code error, ignored;
  for (fs::directory_iterator at("/sys/class/accel", error), end; at != end; at.increment(error))
    if (fs::read_symlink(at->path() / "device/driver", ignored).filename() == DRM_RVX_DRIVER_NAME)
      nodes.push_back("/dev/accel" / at->path().filename());
  if (nodes.empty())
    throw Error(RVX_ERROR_NO_DEVICE, "the kernel driver rvx has no card; load it, and look in the kernel's log");
  return std::ranges::min(nodes);
}

CardFile::CardFile(const fs::path &node) : fd_(open(node.c_str(), O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK)) {
  if (!fd_ && errno == ENOMEM)
    throw Error(RVX_ERROR_OUT_OF_MEMORY, "cannot open " + node.string() + ": the card's memory is full");
  if (!fd_)
    throw_errno("cannot open " + node.string() + (errno == EACCES ? " (join the group 'render')" : ""),
                RVX_ERROR_NO_DEVICE);
  char name[sizeof DRM_RVX_DRIVER_NAME + 1] = {};
  drm_version version{.name_len = sizeof name - 1, .name = name};
  if (try_call(DRM_IOCTL_VERSION, &version) != 0 || std::string_view(name) != DRM_RVX_DRIVER_NAME)
    throw Error(RVX_ERROR_NO_DEVICE, node.string() + " is not a card of the kernel driver rvx; correct `card`");
  if (version.version_major != DRM_RVX_VERSION_MAJOR)
    throw Error(RVX_ERROR_NO_DEVICE, "the kernel driver's interface has version " +
                                         std::to_string(version.version_major) + ", and this KMD needs version " +
                                         std::to_string(DRM_RVX_VERSION_MAJOR) + "; install this release's driver");
}

int CardFile::try_call(unsigned long request, void *argument) const noexcept {
  while (ioctl(fd_.get(), request, argument) != 0)
    if (errno != EINTR)
      return errno;
  return 0;
}

void CardFile::call(unsigned long request, void *argument, const char *action) const {
  if (const int error = try_call(request, argument))
    fail(error, action);
}

drm_rvx_info CardFile::info() const {
  drm_rvx_info info{};
  call(DRM_IOCTL_RVX_INFO, &info, "ask what the card is");
  return info;
}

void CardFile::close_buffer(uint32_t handle) const noexcept {
  drm_gem_close request{.handle = handle};
  try_call(DRM_IOCTL_GEM_CLOSE, &request);
}

CardFile::Memory CardFile::create(uint64_t bytes) {
  drm_rvx_create request{.size = bytes};
  if (const int error = try_call(DRM_IOCTL_RVX_CREATE, &request))
    fail(error, "take " + std::to_string(bytes) + " bytes of the card's memory, which all processes share");
  return {make_handle(request.handle, [file = shared_from_this()](uint32_t handle) { file->close_buffer(handle); }),
          request.mmap_offset};
}

void CardFile::map(const Memory &memory, std::byte *where, uint64_t bytes) const {
  if (mmap(where, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd_.get(),
           static_cast<off_t>(memory.mmap_offset)) == MAP_FAILED)
    fail(errno, "map the card's memory");
}

void CardFile::bind(drm_rvx_bind binding, const CardFile &owner) {
  const char *action = "show memory to kernels";
  if (&owner == this)
    return call(DRM_IOCTL_RVX_BIND, &binding, action);
  drm_prime_handle prime{.handle = binding.handle, .flags = DRM_CLOEXEC};
  owner.call(DRM_IOCTL_PRIME_HANDLE_TO_FD, &prime, "export a buffer");
  const UniqueFd exported(prime.fd);
  const std::lock_guard lock(import_mutex_);
  call(DRM_IOCTL_PRIME_FD_TO_HANDLE, &prime, "import a buffer");
  binding.handle = prime.handle;
  const int error = try_call(DRM_IOCTL_RVX_BIND, &binding);
  close_buffer(prime.handle);
  if (error != 0)
    fail(error, action);
}

// It fails only if nothing is bound there or the card is gone, and in both cases no kernel can reach the range.
void CardFile::unbind(uint64_t address, uint64_t bytes) const noexcept {
  drm_rvx_unbind request{address, bytes};
  try_call(DRM_IOCTL_RVX_UNBIND, &request);
}

Handle CardFile::take_sync_object() {
  const std::lock_guard lock(spare_mutex_);
  drm_syncobj_create request{};
  if (spare_sync_objects_.empty()) {
    call(DRM_IOCTL_SYNCOBJ_CREATE, &request, "create a sync object");
  } else {
    request.handle = spare_sync_objects_.back();
    spare_sync_objects_.pop_back();
  }
  return make_handle(request.handle, [file = shared_from_this()](uint32_t handle) {
    const std::lock_guard lock(file->spare_mutex_);
    file->spare_sync_objects_.push_back(handle);
  });
}

Handle CardFile::import_sync_object(uint32_t handle, const CardFile &owner) {
  drm_syncobj_handle request{.handle = handle};
  owner.call(DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD, &request, "export a sync object");
  const UniqueFd exported(request.fd);
  call(DRM_IOCTL_SYNCOBJ_FD_TO_HANDLE, &request, "import a sync object");
  return make_handle(request.handle, [file = shared_from_this()](uint32_t imported) {
    drm_syncobj_destroy destroy{.handle = imported};
    file->try_call(DRM_IOCTL_SYNCOBJ_DESTROY, &destroy);
  });
}

bool CardFile::wait(uint32_t sync_object, uint64_t timeout_ns) const {
  drm_syncobj_wait request{.handles = reinterpret_cast<uintptr_t>(&sync_object),
                           .timeout_nsec = deadline_after(timeout_ns),
                           .count_handles = 1};
  const int error = try_call(DRM_IOCTL_SYNCOBJ_WAIT, &request);
  if (error != 0 && error != ETIME)
    fail(error, "wait for a launch");
  return error == 0;
}

void CardFile::submit(drm_rvx_submit submission) const { call(DRM_IOCTL_RVX_SUBMIT, &submission, "submit a launch"); }

} // namespace rvx::kmd::accel
