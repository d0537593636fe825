#pragma once

#include "address_space.h"
#include "graph.h"

namespace rvx::umd {

/// The driver's side of a cl_context. Its queues and buffers keep it alive.
class Context : public std::enable_shared_from_this<Context> {
public:
  explicit Context(cl_context context);
  static Context &of(cl_context context) { return **static_cast<std::shared_ptr<Context> *>(context->driver_data); }

  /// The context's rvx devices are numbered from 0.
  size_t device_count() const { return devices_.size(); }
  size_t index_of(const Device &device) const;
  /// Made when first needed.
  ClResult<AddressSpace *> space(size_t device_index);

  /// Tells the application, through its callback and on stderr.
  void report(const std::string &message) const;

  Graph &graph() { return graph_; }

private:
  decltype(_cl_context::pfn_notify) callback_;
  void *callback_data_;
  std::vector<const Device *> devices_;
  Graph graph_;

  std::mutex mutex_;
  std::vector<std::unique_ptr<AddressSpace>> spaces_;
};

/// Whether `id` is a device of this driver: a context may hold remote devices too.
bool is_rvx_device(cl_device_id id);

/// One line on stderr, under the project's name.
void print_error(const std::string &message);

} // namespace rvx::umd
