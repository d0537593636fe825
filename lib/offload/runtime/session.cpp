#include "runtime/session.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <utility>

namespace rvx::offload {
namespace {

std::atomic<Session *> open_session;

template <typename T>
T query(cl_device_id device, cl_device_info parameter) {
  T value{};
  check(api().clGetDeviceInfo(device, parameter, sizeof value, &value, nullptr), "query the device");
  return value;
}

cl_device_id find_device(size_t index) {
  const std::vector<cl_device_id> devices = platform_devices();
  if (devices.empty())
    throw Error("rvx: the device did not start");
  if (index >= devices.size())
    throw Error("rvx: there is no device " + std::to_string(index) + "; the last is " +
                std::to_string(devices.size() - 1));
  return devices[index];
}

DeviceInfo describe(cl_device_id device) {
  const DeviceInfo info{.name = query<std::array<char, 1024>>(device, CL_DEVICE_NAME).data(),
                        .harts = query<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS),
                        .max_group_items =
                            std::min(query<size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE), max_group_items),
                        .local_bytes = query<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE),
                        .memory_bytes = query<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE),
                        .max_allocation_bytes = query<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE)};
  if (!(query<cl_device_svm_capabilities>(device, CL_DEVICE_SVM_CAPABILITIES) & CL_DEVICE_SVM_FINE_GRAIN_BUFFER))
    throw Error("rvx: C++ kernels need fine-grained shared virtual memory, which " + info.name + " does not have");
  return info;
}

} // namespace

Session::Session(size_t index) : index(index), device(find_device(index)), info(describe(device)) {
  context_ = create("open the device", api().clCreateContext, nullptr, 1U, &device, &receive_report, this);
  queue_ = create("create a queue", api().clCreateCommandQueueWithProperties, context(), device, nullptr);
  void *memory = allocate(sizeof(SharedState));
  if (!memory)
    throw Error("rvx: the device has no memory left");
  shared_ = new (memory) SharedState{};
}

Session &Session::get(size_t index) {
  static Session &session = *(open_session = new Session(index));
  return session;
}

Session *Session::current() { return open_session; }

void Session::receive_report(const char *text, const void *, size_t, void *session) {
  auto &self = *static_cast<Session *>(session);
  const std::lock_guard lock(self.report_mutex_);
  if (self.report_.empty())
    self.report_ = text;
}

std::string Session::take_report() {
  const std::lock_guard lock(report_mutex_);
  return std::exchange(report_, {});
}

void *Session::allocate(size_t bytes) {
  if (bytes == 0 || bytes > info.max_allocation_bytes)
    return nullptr;
  void *memory = api().clSVMAlloc(context(), CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, bytes, 128);
  if (memory)
    allocations_[static_cast<char *>(memory)] = bytes;
  return memory;
}

void Session::release(void *memory) noexcept {
  if (allocations_.erase(static_cast<char *>(memory)) == 0)
    return;
  api().clFinish(queue());
  api().clSVMFree(context(), memory);
}

bool Session::holds(const void *address) {
  const auto *byte = static_cast<const char *>(address);
  const auto below = allocations_.lower_bound(byte);
  return below != allocations_.end() && size_t(byte - below->first) < below->second;
}

char *Session::workspace(size_t bytes) {
  if (bytes <= workspace_bytes_)
    return workspace_;
  constexpr size_t smallest = 256 << 10;
  release(std::exchange(workspace_, nullptr));
  workspace_bytes_ = 0;
  bytes = std::max(bytes, smallest);
  workspace_ = static_cast<char *>(allocate(bytes));
  if (!workspace_)
    throw Error("rvx: the device has no room for " + std::to_string(bytes) + " bytes of scratch and partial results");
  workspace_bytes_ = bytes;
  return workspace_;
}

void Session::fence() {
  const cl_int status = api().clFinish(queue());
  const uint64_t ended = std::exchange(enqueued_, 0);
  std::string report = take_report();
  if (report.empty()) {
    check(status, "wait for the device");
    completed_ += ended;
    return;
  }
  if (shared_->abort_message[0] != '\0')
    report +=
        ": " + std::string(shared_->abort_message, strnlen(shared_->abort_message, sizeof shared_->abort_message));
  *shared_ = {}; // the kernel may have held locks
  throw Error(report);
}

} // namespace rvx::offload
