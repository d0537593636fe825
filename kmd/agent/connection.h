#pragma once

#include "hidden_process.h"
#include "rvx/support/unique_fd.h"
#include "rvx_agent.h"

#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <optional>

namespace rvx::kmd::agent {

/// A process that leads to an agent, and the two pipes to it. Thread-safe. No call blocks unless it says so: a thread
/// of its own reads, and writes what did not fit into the pipe.
class Connection {
public:
  /// Called on the connection's thread, with no lock held. The first two end the connection if they throw.
  struct Listener {
    std::function<void(wire::Bytes)> on_completion;
    std::function<bool()> on_silence; ///< called at intervals; returns whether a launch is pending
    std::function<void()> on_end;     ///< the process has gone
  };

  struct Options {
    std::vector<std::string> arguments;
    int memory_file = -1;         ///< for the agent to inherit, or -1
    unsigned timeout_seconds = 0; ///< the longest silence while the agent owes us anything; 0 for no limit
  };

  /// Blocks until the agent has greeted. Throws RVX_ERROR_NO_DEVICE.
  Connection(Options options, Listener listener);
  Connection(const Connection &) = delete;
  /// Blocks until `on_end` has returned.
  ~Connection();

  int process_id() const { return process_id_; }

  /// Does nothing once the connection has ended.
  void send(wire::Kind kind, wire::Bytes body, wire::Bytes tail = {});

  /// Sends, and has the answer copied to `into`, whose size it must have. The future is false if the connection ends
  /// first. `keep` is held until then, or until the answer is there.
  std::future<bool> ask(wire::Kind kind, wire::Bytes body, std::span<std::byte> into = {},
                        std::shared_ptr<const void> keep = {});

  /// Blocks while much is waiting to be written. False if the connection has ended.
  bool wait_until_writable();

  /// Has the connection's thread end it.
  void close(const std::string &reason);
  /// Empty until the process has gone.
  std::string why_ended() const;

private:
  using Lock = std::unique_lock<std::mutex>;

  struct Question {
    std::span<std::byte> into;
    std::shared_ptr<const void> keep;
    std::promise<bool> answered;
  };

  void queue(wire::Kind kind, wire::Bytes body, wire::Bytes tail);
  void flush();
  bool exchange_bytes();
  void read_greeting();
  void deliver_messages();
  void deliver(wire::Kind kind, wire::Bytes message);
  void serve();
  std::string end_process(const std::string &reason);

  const Options options_;
  const Listener listener_;
  /// We keep the agent's end of its input open too, so that no write can raise SIGPIPE in the application.
  UniqueFd to_agent_, agents_input_, from_agent_, wake_up_, log_;
  std::atomic<bool> process_has_ended_ = false;
  std::optional<HiddenProcess> process_;
  int process_id_ = 0;
  std::string incoming_;

  mutable std::mutex mutex_;
  std::condition_variable drained_;
  std::deque<std::vector<std::byte>> outgoing_;
  size_t written_of_first_ = 0, outgoing_bytes_ = 0;
  std::deque<Question> questions_;
  std::string why_to_close_, why_ended_;
  std::thread thread_;
};

} // namespace rvx::kmd::agent
