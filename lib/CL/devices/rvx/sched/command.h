#pragma once

#include "sched/work.h"

#include <variant>

namespace rvx::umd {

class Event;
using EventPtr = std::shared_ptr<Event>;
using WaitList = std::vector<EventPtr>;

/// For a marker, a barrier or a launch of no work-items; or, with an error, for a command that could not be set up.
struct NoWork {
  cl_int status = CL_COMPLETE;
};

using Work = std::variant<NoWork, std::unique_ptr<HostWork>, std::unique_ptr<DeviceWork>>;

/// Where a proxy command leaves the outcome of another command's work, if it does that work.
using ProxyOutcome = std::shared_ptr<const std::optional<Outcome>>;

/// Something to do, and what it waits for. What becomes of it is kept in its Event.
class Command {
public:
  enum class Kind : uint8_t {
    Ordinary,
    Marker,  ///< without a wait list, it waits for all earlier commands of its queue
    Barrier, ///< a marker that all later commands of its queue wait for
    Join,    ///< it waits for every command in its wait list to finish, even when one has failed
    Proxy,   ///< it does the work of commands behind it. Its errors are not reported, since those then try themselves
  };

  Command(EventPtr event, WaitList wait_list, Work work, Kind kind = Kind::Ordinary)
      : event_(std::move(event)), wait_list_(std::move(wait_list)), work_(std::move(work)), kind_(kind) {}

  /// The same command, behind a proxy in an in-order queue. It does its own work only if the proxy leaves no outcome.
  Command behind_proxy(ProxyOutcome outcome) && {
    Command command = std::move(*this);
    command.proxy_outcome_ = std::move(outcome);
    return command;
  }

  const EventPtr &event() const { return event_; }
  const WaitList &wait_list() const { return wait_list_; }
  Kind kind() const { return kind_; }

  // Each of these is null if the work is of another kind.
  HostWork *host_work() const { return work_of_kind<HostWork>(); }
  DeviceWork *device_work() const { return work_of_kind<DeviceWork>(); }
  const Launch *launch() const { return device_work() ? &device_work()->launch() : nullptr; }
  const Transfer *transfer() const { return host_work() ? host_work()->transfer() : nullptr; }

  /// Whether it may follow unfinished launches of its queue to the device. One that prints would only wait there for
  /// the printf buffer, and one behind a proxy has to learn first whether there is anything left to do.
  bool may_pipeline() const { return launch() && !launch()->uses_printf && !proxy_outcome_; }

  /// For a ready command: its outcome, if it has nothing to run.
  std::optional<Outcome> outcome_without_running() const {
    if (const auto *none = std::get_if<NoWork>(&work_))
      return Outcome{none->status};
    return proxy_outcome_ ? *proxy_outcome_ : std::nullopt;
  }

  /// Lets go of the buffers that the work holds, so that they are free by the time the event completes.
  void release_work() { work_ = NoWork{}; }

private:
  template <typename T>
  T *work_of_kind() const {
    const auto *work = std::get_if<std::unique_ptr<T>>(&work_);
    return work ? work->get() : nullptr;
  }

  EventPtr event_;
  WaitList wait_list_;
  Work work_;
  ProxyOutcome proxy_outcome_;
  Kind kind_;
};

} // namespace rvx::umd
