// A command that is moved or merged has its work done by a proxy command, which fusion puts into the queue ahead of it.
// The original keeps its place behind the proxies, so events complete in the order in which they were enqueued. It also
// keeps its work: if the proxy leaves no outcome for it, the original runs by itself.
#pragma once

#include "fusion/fused_kernel.h"
#include "sched/command.h"

namespace rvx::umd {

/// A command whose work a proxy does. It cannot finish before the proxy has, so these pointers outlast the proxy.
struct Original {
  const Launch *launch;
  const Transfer *transfer;
  std::optional<Outcome> *outcome; ///< for the proxy to fill in
};

/// The work of a proxy for one launch or transfer that has moved, or, with `fused`, for several launches as one.
/// `is_repeatable`: they can run again by themselves after the fused launch has stopped halfway.
Work make_proxy_work(std::vector<Original> originals, std::shared_ptr<FusedKernel> fused, bool is_repeatable);

} // namespace rvx::umd
