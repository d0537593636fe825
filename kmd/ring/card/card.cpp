#include "card/card.h"

#include "card/relay.h"
#include "error.h"
#include "host.h"

namespace rvx::kmd::ring {
namespace {

// Posting waits for the card beyond these. The work would otherwise pile up, and count against the next launch's time.
constexpr uint64_t most_posted_bytes = mib;
constexpr size_t most_posted_entries = 1024;

UniqueFd make_shadow(uint64_t bytes) {
  UniqueFd file = make_memory_file("rvx-card-shadow");
  size_memory_file(file.get(), bytes);
  return file;
}

class CardTransport final : public Transport, RemoteMemory {
public:
  CardTransport(std::unique_ptr<Link> link, unsigned harts)
      : link_(std::move(link)), emulator_(link_->emulator()), harts_(harts), shadow_file_(make_shadow(link_->bytes())),
        shadow_(shadow_file_.get(), {0, link_->bytes()}) {}

  const char *name() const override { return link_->name(); }
  const Aperture &aperture() const override { return shadow_; }
  RemoteMemory *remote_memory() override { return this; }

  std::shared_ptr<Doorbell> connect() override {
    auto relay = std::make_shared<Relay>(*link_, shadow_, journal_, harts_);
    const std::lock_guard lock(mutex_);
    relay_ = relay;
    return relay->doorbell();
  }

  void disconnect() override {
    std::unique_lock lock(mutex_);
    const std::shared_ptr<Relay> relay = std::exchange(relay_, {});
    lock.unlock();
    if (relay)
      relay->stop();
    link_->disconnect();
  }

  std::string why_no_counters() const override {
    return emulator_ ? emulator_->why_no_counters() : "an attached device has no cost counter";
  }
  rvxLaunchTiming *timings() const override { return emulator_ ? emulator_->timings() : nullptr; }
  int process_id() const override { return emulator_ ? emulator_->process_id() : 0; }
  HartPlacement *placement() override { return emulator_ ? emulator_->placement() : nullptr; }
  bool wants_tlb_ticks() const override { return emulator_ && emulator_->wants_tlb_ticks(); }

private:
  void post_write(Extent to, const std::byte *from) override {
    if (journal_.post(to, from) > most_posted_entries || to.bytes > most_posted_bytes)
      run([](Mailbox &) {});
  }
  void post_clear(Extent pages) override { post_write(pages, nullptr); }

  void write(Extent to, const std::byte *from) override {
    transfer([&](Mailbox &mailbox) { mailbox.write_in_bulk(to, from); });
  }
  void read(std::byte *to, Extent from) override {
    transfer([&](Mailbox &mailbox) { mailbox.read_in_bulk(to, from); });
  }

  void transfer(const std::function<void(Mailbox &)> &job) {
    if (!run(job))
      throw Error(RVX_ERROR_DEVICE_LOST, "the card was lost during a copy; RVX_LOG=info shows why");
  }

  bool run(const std::function<void(Mailbox &)> &job) {
    std::unique_lock lock(mutex_);
    const std::shared_ptr<Relay> relay = relay_;
    lock.unlock();
    return relay && relay->run(job);
  }

  const std::unique_ptr<Link> link_;
  Transport *const emulator_;
  const unsigned harts_;
  const UniqueFd shadow_file_;
  const Aperture shadow_;
  Journal journal_;
  std::mutex mutex_;
  std::shared_ptr<Relay> relay_; ///< null while disconnected
};

} // namespace

std::unique_ptr<Transport> make_card_transport(std::unique_ptr<Link> link, unsigned harts) {
  return std::make_unique<CardTransport>(std::move(link), harts);
}

} // namespace rvx::kmd::ring
