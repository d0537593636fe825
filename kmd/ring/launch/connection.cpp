#include "launch/connection.h"

#include "error.h"
#include "firmware_panic.h"

#include <algorithm>
#include <cstring>

namespace rvx::kmd::ring {
namespace {

constexpr uint64_t handshake_timeout = 10 * second;
constexpr int handshake_poll_ms = 10;

[[noreturn]] void refuse(const std::string &reason) { throw Error(RVX_ERROR_NO_DEVICE, reason); }

} // namespace

void check_firmware_header(const rvx_header &header, uint64_t memory_bytes) {
  if (header.magic != RVX_PROTOCOL_MAGIC)
    refuse("the device's memory does not start with the firmware; load rvx-firmware there, or correct `offset`");
  if (header.version != RVX_PROTOCOL_VERSION)
    refuse("protocol version mismatch: the firmware speaks version " + std::to_string(header.version) +
           " and this driver version " + std::to_string(RVX_PROTOCOL_VERSION) + "; load the firmware of this release");
  const auto holds = [&](uint64_t offset, uint64_t bytes, uint64_t alignment) {
    return offset % alignment == 0 && offset <= header.reserved_bytes && bytes <= header.reserved_bytes - offset;
  };
  if (header.reserved_bytes % page_bytes != 0 ||
      !holds(header.control_offset, sizeof(rvx_control), alignof(rvx_control)) ||
      !holds(header.rings_offset, sizeof(rvx_rings), alignof(rvx_rings)) ||
      !holds(header.dispatcher_offset, page_bytes, page_bytes))
    refuse("the firmware's header is corrupt; load the firmware again");
  if (header.reserved_bytes >= memory_bytes)
    refuse("the firmware alone needs " + std::to_string(header.reserved_bytes) + " bytes; give the device more memory");
}

void Connection::check_header() {
  const Aperture &aperture = transport_.aperture();
  const rvx_header header = *aperture.at<rvx_header>(0);
  check_firmware_header(header, aperture.bytes());
  if (control_) {
    if (std::memcmp(&header, &header_, sizeof header) != 0)
      refuse("the device came back with other firmware; start the application again");
    return;
  }
  header_ = header;
  control_ = aperture.at<rvx_control>(header.control_offset);
  rings_ = aperture.at<rvx_rings>(header.rings_offset);
}

void Connection::wait_until(const std::function<bool()> &condition,
                            const std::function<std::string()> &otherwise) const {
  const uint64_t deadline = now_ns() + handshake_timeout;
  for (bool is_closed = false; has_panicked() || !condition();
       is_closed = doorbell()->wait(handshake_poll_ms) == Doorbell::Event::Closed) {
    // A transport that cannot reset the device also finds the panic that an earlier host saw.
    if (has_panicked())
      refuse(describe_panic(panic()) + "; correct the cause, and load the firmware again");
    if (is_closed)
      refuse("the device closed its doorbell while it was being set up");
    if (now_ns() > deadline && !condition())
      refuse(otherwise());
  }
}

void Connection::wait_until_idle() const {
  const uint64_t last = load(control_->submitted);
  store(control_->interrupt_at, last);
  if (load(control_->completed) != last)
    ring_doorbell();
  wait_until([&] { return load(control_->completed) == last; },
             [] { return "the firmware does not answer; check that it runs and that the doorbell reaches it"; });
}

void Connection::open() {
  auto doorbell = transport_.connect();
  {
    const std::lock_guard lock(mutex_);
    doorbell_ = std::move(doorbell);
  }
  check_header();
  wait_until([&] { return load(control_->harts_online) >= harts_; },
             [&] {
               return "the description has " + std::to_string(harts_) + " harts, but " +
                      std::to_string(load(control_->harts_online)) + " came online; correct `clusters` and `cores`";
             });
  if (identity_.timer_hz == 0)
    identity_ = control_->identity;
  if (std::memcmp(&identity_, &control_->identity, sizeof identity_) != 0)
    refuse("another kind of device came back in this one's place; start the application again");
  if (identity_.timer_hz == 0)
    refuse("the firmware reports no timer rate; correct platform_timer_hz()");
  store(control_->stop_through, load(control_->submitted));
  wait_until_idle();
}

void Connection::configure(const rvx_configuration &configuration) {
  control_->configuration = configuration;
  const uint64_t number = load(control_->submitted) + 1;
  rings_->commands[number % RVX_RING_SLOTS] = {.kind = RVX_COMMAND_CONFIGURE};
  store(control_->submitted, number);
  wait_until_idle();

  const std::lock_guard lock(mutex_);
  store(control_->mapping_epoch, ++epoch_);
  configured_ = true;
}

void Connection::close() {
  transport_.disconnect();
  const std::lock_guard lock(mutex_);
  doorbell_.reset();
  configured_ = false;
}

std::shared_ptr<Doorbell> Connection::doorbell() const {
  const std::lock_guard lock(mutex_);
  return doorbell_;
}

void Connection::ring_doorbell() const {
  if (const auto bell = doorbell())
    bell->ring();
}

rvxFault Connection::panic() const {
  if (!has_panicked())
    return {};
  const rvx_panic &panic = control_->panic;
  return fault_for_panic(load(panic.mcause), load(panic.mtval), load(panic.pc) & ~uint64_t{1}, load(panic.image_start));
}

uint64_t Connection::mappings_changed() {
  const std::lock_guard lock(mutex_);
  ++epoch_;
  if (configured_)
    store(control_->mapping_epoch, epoch_);
  return epoch_;
}

bool Connection::has_flushed(uint64_t epoch) const {
  const std::lock_guard lock(mutex_);
  return !configured_ ||
         std::all_of(control_->tlb, control_->tlb + harts_, [&](const auto &tlb) { return load(tlb.epoch) >= epoch; });
}

} // namespace rvx::kmd::ring
