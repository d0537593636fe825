// The host's side of firmware/cache_stand_in.c, which says how the memory is divided.
#include "card/stand_in.h"

#include "transport/qemu.h"
#include "transport/qemu_ram.h"

#include <atomic>
#include <cstring>

namespace rvx::kmd::ring {
namespace {

class StandIn final : public Link {
public:
  StandIn(const description::Device &device, int ordinal) : qemu_(make_qemu_transport(device, ordinal)) {}

  const char *name() const override { return qemu_->name(); }
  uint64_t bytes() const override { return qemu_->aperture().bytes() / QemuRam::stand_in_copies; }
  std::shared_ptr<Doorbell> connect() override { return qemu_->connect(); }
  void disconnect() override { qemu_->disconnect(); }
  Transport *emulator() const override { return qemu_.get(); }

  void read(void *to, Extent from) override { copy(to, behind_the_cache(from), from.bytes); }
  void write(Extent to, const void *from) override { copy(behind_the_cache(to), from, to.bytes); }

private:
  std::byte *behind_the_cache(Extent extent) const { return qemu_->aperture().at(bytes() + extent.offset); }

  static void copy(void *to, const void *from, size_t bytes) {
    std::memcpy(to, from, bytes);
    std::atomic_thread_fence(std::memory_order_seq_cst);
  }

  const std::unique_ptr<Transport> qemu_;
};

} // namespace

std::unique_ptr<Link> make_stand_in(const description::Device &device, int ordinal) {
  return std::make_unique<StandIn>(device, ordinal);
}

} // namespace rvx::kmd::ring
