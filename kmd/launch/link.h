#pragma once

#include "backend/backend.h"
#include "host.h"

#include <mutex>

namespace rvx::kmd {

/// The connection to a running firmware: the handshake, the control block and the doorbell.
/// open(), configure(), placement() and close() are called by one thread at a time; the rest by any.
class Link {
public:
  Link(Backend &backend, unsigned harts) : backend_(backend), harts_(harts) {}

  /// Connects, checks the protocol, and ends whatever an earlier host left running.
  void open();

  /// Sends RVX_COMMAND_CONFIGURE and waits for it.
  void configure(const rvx_configuration &configuration);

  HartPlacement *placement() { return backend_.placement(); }
  void close();

  // These stay the same from the first open() on.
  const rvx_header &header() const { return header_; }
  const rvx_identity &identity() const { return identity_; }
  rvx_control &control() const { return *control_; }
  rvx_rings &rings() const { return *rings_; }

  /// Null while the link is closed.
  std::shared_ptr<Doorbell> doorbell() const;
  void ring() const;

  /// Makes the harts flush before their next launch, and returns the new mapping epoch.
  uint64_t mappings_changed();

  /// Whether no hart can still use a mapping from before `epoch`.
  bool has_flushed(uint64_t epoch) const;

private:
  void check_header();
  void wait_until(const std::function<bool()> &condition, const std::function<std::string()> &otherwise) const;
  void wait_until_idle() const;

  Backend &backend_;
  const unsigned harts_;
  rvx_header header_{};
  rvx_identity identity_{};
  rvx_control *control_ = nullptr;
  rvx_rings *rings_ = nullptr;

  mutable std::mutex mutex_;
  std::shared_ptr<Doorbell> doorbell_;
  bool configured_ = false;
  uint64_t epoch_ = 0;
};

} // namespace rvx::kmd
