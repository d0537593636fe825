#pragma once

#include "pocl_core.h"
#include "rvx/kmd.h"

#include <memory>
#include <thread>
#include <vector>

namespace rvx::umd {

class Cargo;
class Queue;
struct Launch;
struct Command;
using CommandPtr = std::shared_ptr<Command>;

enum class Dependency {
  Order,    ///< from the queue: it only delays
  WaitList, ///< from the application: it also carries failure
};

struct Edge {
  CommandPtr waiter;
  Dependency kind;
  bool released = false; ///< the waiter no longer counts it
};

/// A node of the dependency graph. All but its work is guarded by the graph's mutex.
struct Command {
  enum class Stage {
    New,      ///< collecting dependencies
    Pending,  ///< waiting for them
    Ready,    ///< in its queue's ready list, or being started
    Running,  ///< in its queue's running list
    Finished, ///< its event is complete, and its callbacks have run
  };

  Command();
  ~Command();

  Queue *queue = nullptr;     ///< null if it stands for a user event or another driver's
  cl_event event = nullptr;   ///< null for the driver's own commands, and once it is complete
  CommandPtr event_reference; ///< itself, while the event points at it

  // Its work: a launch, something that the host does, or nothing.
  std::unique_ptr<Launch> launch;
  _cl_command_node *host_work = nullptr;
  std::shared_ptr<Cargo> cargo; ///< if it does the work of other commands, which fusion has moved or merged
  bool is_launch = false;       ///< stays set when `launch` is let go
  bool pipelined = false;       ///< may join the device's ring behind unfinished launches of its queue
  bool has_wait_list = false;

  Stage stage = Stage::New;
  cl_int status = CL_COMPLETE; ///< negative once it is known to fail, which may be before it would have run
  bool cancelled = false;      ///< it and all that was then behind it have been failed together
  bool awaited = false;        ///< a thread sleeps until it finishes
  rvxTicket ticket = 0;        ///< from its start until its result is taken
  std::thread::id completer;   ///< the thread that is running its callbacks
  uint64_t device_start_ns = 0, device_end_ns = 0;

  unsigned order_blockers = 0;
  unsigned unfinished_waits = 0;
  std::vector<CommandPtr> waits; ///< the wait list's unfinished entries, as it was enqueued
  std::vector<Edge> dependants;
};

} // namespace rvx::umd
