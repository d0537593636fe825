#pragma once

#include "card/journal.h"

#include <atomic>
#include <deque>
#include <future>
#include <thread>

namespace rvx::kmd::ring {

/// One connection to a card. To the rest of the backend its thread looks like a firmware that runs in the shadow: it
/// takes commands from the ring there and sends them to the card, and brings the completions back.
class Relay {
public:
  /// Connects, and copies the firmware's header and status into `shadow`. All three must outlive the relay.
  Relay(Link &link, const Aperture &shadow, Journal &journal, unsigned harts);
  Relay(const Relay &) = delete;
  ~Relay() { stop(); }

  /// The doorbell of that firmware. It closes when the card is lost.
  std::shared_ptr<Doorbell> doorbell() const { return near_end_; }

  /// Runs `job` on the relay's thread, after all that the journal has now. Returns false if the card was lost first.
  bool run(const std::function<void(Mailbox &)> &job);

  /// Sends what is left to send, if the card takes it soon, and ends the thread.
  void stop();

private:
  struct Job {
    const std::function<void(Mailbox &)> *work;
    std::promise<bool> has_run;
  };

  void serve();
  void serve_once();
  void fetch_last_completions();
  void wait_for_card();
  void send_commands();
  void add_command(uint64_t number);
  uint64_t fetch_status();
  void fetch_completions(uint64_t completed);

  /// Where an object of the shadow lies in the card's memory.
  template <typename T>
  Extent extent_of(const T &object, size_t bytes = sizeof(T)) const {
    return {static_cast<uint64_t>(reinterpret_cast<const std::byte *>(&object) - shadow_.at(0)), bytes};
  }

  Link &link_;
  const Aperture &shadow_;
  Journal &journal_;
  const unsigned harts_;
  const std::shared_ptr<Doorbell> card_;
  const rvx_header header_;
  rvx_control &control_;
  rvx_rings &rings_;
  Mailbox mailbox_;

  std::shared_ptr<Doorbell> near_end_, far_end_;
  int far_fd_ = -1;

  // What the card has been sent, and what has come back.
  uint64_t submitted_ = 0, stop_through_ = 0, mapping_epoch_ = 0, completed_ = 0;
  std::atomic<uint64_t> deadline_ns_; ///< after which no answer is waited for

  std::mutex mutex_;
  std::deque<Job> jobs_;
  bool is_serving_ = true, is_stopping_ = false;
  std::thread thread_;
};

} // namespace rvx::kmd::ring
