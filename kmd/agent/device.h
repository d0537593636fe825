#pragma once

#include "code_options.h"
#include "connection.h"
#include "launches.h"
#include "rvx/backend.h"
#include "window.h"

#include <map>

namespace rvx::kmd::agent {

class Device;

/// An address space on a device.
struct Context {
  Device &device;
  uint64_t id;
  /// Set if the memory is the agent's own, which makes the context last only as long as this connection does.
  std::shared_ptr<Connection> connection;
};

/// An agent, which is started again when it is lost. Thread-safe.
class Device {
public:
  explicit Device(const rvxBackendSettings &settings);

  rvxBackendInfo info() const;
  const std::shared_ptr<Window> &window() const { return window_; }
  rvxHartMemory hart_memory(uint32_t cluster, uint32_t core) const;
  int process_id();
  void inject(rvxInjectedFault fault);

  /// Starts a lost agent that had its own memory again. That is a new start: its old contexts stay lost.
  std::unique_ptr<Context> create_context();

  /// Waits for the agent if that may bring back the addresses of freed buffers.
  std::shared_ptr<const Allocation> allocate(uint64_t bytes, uint64_t alignment = 1);
  void map(const Context &context, wire::Map region);
  /// `keep` is held until no kernel can reach the range.
  void unmap(const Context &context, uint64_t address, uint64_t bytes, std::shared_ptr<const void> keep);
  /// They go when the address is unmapped.
  void set_code_options(const Context &context, uint64_t address, const CodeOptions &options);

  /// 0 if there is no room, or the agent has to be started again.
  rvxTicket try_launch(const Context &context, const rvxLaunchConfig &config);
  bool wait_for_room(uint64_t timeout_ns);
  bool wait(rvxTicket ticket, uint64_t timeout_ns);
  /// Empty while the launch is pending. With `takes`, it uses the ticket up.
  std::optional<Launches::Ending> ending(rvxTicket ticket, bool takes);

private:
  using Lock = std::unique_lock<std::mutex>;
  using Place = std::pair<uint64_t, uint64_t>; ///< a context and an address

  void connect(Lock &lock);
  void reconnect(Lock &lock);
  std::pair<std::shared_ptr<Connection>, wire::Ready> start_agent();
  Connection::Listener listener();
  template <typename Condition>
  bool wait_for(Lock &lock, uint64_t timeout_ns, Condition condition);
  /// Null if the context's agent is not there.
  Connection *connection_of(const Context &context) const;

  const description::Device &description_;
  const std::shared_ptr<Window> window_;
  const wire::Configure configuration_;
  wire::Ready first_answer_{};
  std::string why_no_counters_;
  std::atomic<bool> start_failure_injected_ = false;

  std::mutex mutex_;
  std::condition_variable changed_;
  Launches launches_;
  uint64_t contexts_made_ = 0;
  std::map<Place, wire::Map> regions_; ///< to tell a new agent on the same memory
  std::map<Place, CodeOptions> code_options_;
  bool is_up_ = false, is_starting_ = false;
  bool has_ended_ = false;                 ///< the newest connection, which may happen before it is up
  std::shared_ptr<Connection> connection_; ///< the last one. Its thread calls us, so it is destroyed first.
};

/// Throws RVX_ERROR_DEVICE_LOST, for a context whose memory went with its connection.
[[noreturn]] void refuse_lost_context(const Context &context);

} // namespace rvx::kmd::agent
