#pragma once

#include "memory/address_space.h"

namespace rvx::umd {

/// An OpenCL context's devices, with an address space on each. Its queues, buffers and programs keep it alive.
class Context : public std::enable_shared_from_this<Context> {
public:
  /// The application's error callback; may be empty.
  using ErrorCallback = std::function<void(const std::string &message)>;

  Context(std::vector<const Device *> devices, ErrorCallback callback);

  /// The context's rvx devices are numbered from 0.
  size_t device_count() const { return devices_.size(); }
  size_t index_of(const Device &device) const;
  /// Made when first needed.
  ClResult<AddressSpace *> space(size_t device_index) EXCLUDES(mutex_);

  /// Tells the application of an error, through its callback and on stderr.
  void report(const std::string &message) const;
  /// Only through its callback.
  void call_back(const std::string &message) const;

private:
  const std::vector<const Device *> devices_;
  const ErrorCallback callback_;

  Mutex mutex_;
  std::vector<std::unique_ptr<AddressSpace>> spaces_ GUARDED_BY(mutex_);
};

} // namespace rvx::umd
