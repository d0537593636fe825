#pragma once

#include "host.h"
#include "transport/transport.h"

#include <mutex>

namespace rvx::kmd::ring {

/// Throws unless this is the header of a firmware that speaks our protocol, and that fits the device's memory.
void check_firmware_header(const rvx_header &header, uint64_t memory_bytes);

/// The connection to a running firmware: the handshake, the control block and the doorbell.
/// open(), configure(), placement() and close() are called by one thread at a time; the rest by any.
class Connection {
public:
  Connection(Transport &transport, unsigned harts) : transport_(transport), harts_(harts) {}

  /// Connects, checks the protocol, and ends whatever an earlier host left running.
  void open();

  /// Sends RVX_COMMAND_CONFIGURE and waits for it.
  void configure(const rvx_configuration &configuration);

  HartPlacement *placement() { return transport_.placement(); }
  void close();

  // These stay the same from the first open() on.
  const rvx_header &header() const { return header_; }
  const rvx_identity &identity() const { return identity_; }
  rvx_control &control() const { return *control_; }
  rvx_rings &rings() const { return *rings_; }
  rvxLaunchTiming *timings() const { return transport_.timings(); }

  /// Null while the connection is closed.
  std::shared_ptr<Doorbell> doorbell() const;
  void ring_doorbell() const;

  /// Whether the firmware itself has trapped.
  bool has_panicked() const { return load(control_->panic.pc) != 0; }
  /// For describe_panic; all zero if it has not.
  rvxFault panic() const;

  /// Makes the harts flush before their next launch, and returns the new mapping epoch.
  uint64_t mappings_changed();

  /// Whether no hart can still use a mapping from before `epoch`.
  bool has_flushed(uint64_t epoch) const;

private:
  void check_header();
  void wait_until(const std::function<bool()> &condition, const std::function<std::string()> &otherwise) const;
  void wait_until_idle() const;

  Transport &transport_;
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

} // namespace rvx::kmd::ring
