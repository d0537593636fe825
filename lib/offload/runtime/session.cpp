#include "runtime/session.h"

#include "rvx/cl_ext.h"
#include "rvx/support/options.h"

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
                        .max_allocation_bytes = query<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
                        .cores_per_cluster = query<cl_uint>(device, CL_DEVICE_CORES_PER_CLUSTER_RVX)};
  if (!(query<cl_device_svm_capabilities>(device, CL_DEVICE_SVM_CAPABILITIES) & CL_DEVICE_SVM_FINE_GRAIN_BUFFER))
    throw Error("rvx: C++ kernels need fine-grained shared virtual memory, which " + info.name + " does not have");
  return info;
}

} // namespace

Session::Session(size_t index)
    : index(index), device(find_device(index)), info(describe(device)),
      runs_vector_code(query<cl_uint>(device, CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR) > 1 &&
                       options::vectorize() != options::Vectorize::Off) {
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
  constexpr size_t most_reports = 3;
  if (self.reports_.size() == most_reports)
    self.reports_.pop_back();
  self.reports_.emplace_back(text);
}

std::string Session::last_report() {
  const std::lock_guard lock(report_mutex_);
  return reports_.empty() ? "" : reports_.back();
}

void *Session::allocate(size_t bytes) {
  if (bytes == 0 || bytes > info.max_allocation_bytes)
    return nullptr;
  constexpr cl_uint alignment = 128; // that of OpenCL's largest type
  void *memory = api().clSVMAlloc(context(), CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, bytes, alignment);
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

void Session::track(cl_event event, bool is_launch) {
  // A program that never fences would collect events for ever. Waiting for the older half leaves the device busy.
  constexpr size_t most_commands = 4096;
  commands_.push_back({Owned<cl_event>(event), is_launch});
  if (commands_.size() > most_commands)
    retire(most_commands / 2);
}

void Session::retire(size_t count) {
  for (; count != 0; --count) {
    const cl_event event = commands_.front().event.get();
    if (api().clWaitForEvents(1, &event) != CL_SUCCESS)
      has_failed_ = true;
    else if (commands_.front().is_launch)
      ++completed_;
    commands_.pop_front();
  }
}

std::string Session::describe_failure(const std::vector<std::string> &reports) const {
  std::string text;
  for (const std::string &report : reports)
    text += (text.empty() ? "" : "\n") + report;
  if (text.empty())
    text = "a command failed on the device";
  if (const size_t length = strnlen(shared_->abort_message, sizeof shared_->abort_message); length != 0)
    text += ": " + std::string(shared_->abort_message, length);
  return text;
}

void Session::fence() {
  if (commands_.empty() && !has_failed_)
    return;
  api().clFinish(queue());
  retire(commands_.size());
  std::vector<std::string> reports;
  {
    const std::lock_guard lock(report_mutex_);
    reports.swap(reports_);
  }
  if (!std::exchange(has_failed_, false))
    return;
  const std::string description = describe_failure(reports);
  *shared_ = {}; // the kernel may have held locks
  throw Error(description);
}

} // namespace rvx::offload
