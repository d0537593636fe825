#include "card/relay.h"

#include "error.h"
#include "launch/connection.h"
#include "rvx/support/log.h"

#include <algorithm>
#include <array>
#include <sys/socket.h>

namespace rvx::kmd::ring {
namespace {

constexpr uint64_t connect_timeout = 10 * second, stop_timeout = second, no_deadline = UINT64_MAX;
constexpr int answer_poll_ms = 100;

/// In rvx_control.tlb, for a hart that runs no kernel.
constexpr uint64_t hart_is_idle = UINT64_MAX;

[[noreturn]] void lose(const std::string &reason) { throw Error(RVX_ERROR_NO_DEVICE, reason); }

rvx_header fetch_header(Link &link, const Aperture &shadow) {
  rvx_header header{};
  link.read(&header, {0, sizeof header});
  check_firmware_header(header, shadow.bytes());
  return *shadow.at<rvx_header>(0) = header;
}

} // namespace

Relay::Relay(Link &link, const Aperture &shadow, Journal &journal, unsigned harts)
    : link_(link), shadow_(shadow), journal_(journal), harts_(harts), card_(link.connect()),
      header_(fetch_header(link, shadow)), control_(*shadow.at<rvx_control>(header_.control_offset)),
      rings_(*shadow.at<rvx_rings>(header_.rings_offset)),
      mailbox_(
          link, extent_of(rings_.mailbox).offset, [this] { card_->ring(); }, [this] { wait_for_card(); }),
      deadline_ns_(now_ns() + connect_timeout) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    throw_errno("cannot create a doorbell");
  UniqueFd near(ends[0]), far(far_fd_ = ends[1]);
  near_end_ = std::make_shared<Doorbell>(std::move(near));
  far_end_ = std::make_shared<Doorbell>(std::move(far));

  mailbox_.settle();
  deadline_ns_ = no_deadline;
  const auto fetch = [&](uint64_t &word) {
    uint64_t value = 0;
    link_.read(&value, extent_of(word));
    store(word, value);
    return value;
  };
  completed_ = fetch(control_.completed);
  submitted_ = fetch(control_.submitted);
  stop_through_ = fetch(control_.stop_through);
  mapping_epoch_ = fetch(control_.mapping_epoch);
  for (auto &tlb : control_.tlb)
    store(tlb.epoch, hart_is_idle);
  fetch_status();
  thread_ = start_thread("rvx-card", [this] { serve(); });
}

void Relay::stop() {
  deadline_ns_ = now_ns() + stop_timeout;
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  near_end_->ring();
  if (thread_.joinable())
    thread_.join();
}

bool Relay::run(const std::function<void(Mailbox &)> &job) {
  std::unique_lock lock(mutex_);
  if (!is_serving_)
    return false;
  std::future<bool> has_run = jobs_.emplace_back(Job{&job}).has_run.get_future();
  lock.unlock();
  near_end_->ring();
  return has_run.get();
}

void Relay::serve() {
  try {
    for (std::unique_lock lock(mutex_);; lock.lock()) {
      const bool is_last_round = is_stopping_;
      lock.unlock();
      serve_once();
      if (is_last_round)
        break;
      if (card_->wait(-1, far_fd_) == Doorbell::Event::Closed)
        lose("it closed its doorbell");
    }
  } catch (const std::exception &error) {
    RVX_LOG(Info, "the card is lost: ", error.what());
    fetch_last_completions();
  }
  const std::lock_guard lock(mutex_);
  is_serving_ = false;
  for (Job &job : std::exchange(jobs_, {}))
    job.has_run.set_value(false);
  far_end_->hang_up();
}

/// Launches that ended just before the loss keep their results, if the card's memory can still be read.
void Relay::fetch_last_completions() {
  try {
    fetch_completions(fetch_status());
  } catch (const std::exception &error) {
    RVX_LOG(Info, "the card's last results are lost too: ", error.what());
  }
}

void Relay::serve_once() {
  far_end_->wait(0);
  std::unique_lock lock(mutex_);
  size_t jobs = jobs_.size();
  if (is_stopping_)
    near_end_->ring(); // in case serve() has not seen that yet, since the line above may have taken the ring for it
  lock.unlock();

  // The firmware drops a request from before its boot.
  if (load(control_.harts_online) == 0)
    fetch_status();
  if (load(control_.harts_online) == 0)
    return;
  for (send_commands(); jobs > 0; --jobs) {
    lock.lock();
    Job &job = jobs_.front();
    lock.unlock();
    (*job.work)(mailbox_);
    job.has_run.set_value(true);
    lock.lock();
    jobs_.pop_front();
    lock.unlock();
  }
  // Last, since the wait for an answer may have taken the interrupt of a completion.
  if (const uint64_t completed = fetch_status(); completed != completed_)
    fetch_completions(completed);
}

void Relay::wait_for_card() {
  const Doorbell::Event event = card_->wait(answer_poll_ms);
  if (event == Doorbell::Event::Closed)
    lose("the card closed its doorbell");
  if (event == Doorbell::Event::None && deadline_ns_ == no_deadline)
    fetch_status(); // the firmware may have panicked
  if (now_ns() > deadline_ns_)
    lose("the firmware does not answer; check that it runs, that the doorbell reaches it, and that its "
         "platform_flush_cache() works");
}

void Relay::add_command(uint64_t number) {
  const size_t slot = number % RVX_RING_SLOTS;
  const auto add = [&](const auto &object, size_t bytes) { mailbox_.write(extent_of(object, bytes), &object); };
  rvx_command command = rings_.commands[slot];
  if (command.kind == RVX_COMMAND_CONFIGURE)
    add(control_.configuration, sizeof control_.configuration);
  // Hart 0 has stored the code itself. To store it again could dirty lines that have since gone to a buffer.
  if (command.kind == RVX_COMMAND_SYNC_CODE)
    command.code.bytes = 0;
  if (command.kind == RVX_COMMAND_LAUNCH) {
    add(rings_.arguments[command.launch.argument_offset / sizeof(uint64_t)], command.launch.argument_bytes);
    add(rings_.completions[slot].counters, sizeof(rvx_counters));
  }
  if (command.flags & RVX_LAUNCH_TIME_HARTS)
    add(rings_.hart_times[slot], harts_ * sizeof(rvx_time_span));
  mailbox_.write(extent_of(rings_.commands[slot]), &command);
}

/// The shadow's first TLB stands for those of all harts. As a hart does, it shows as busy before the mapping epoch is
/// read, so that the host either waits for it or has its new epoch sent with the launch.
void Relay::send_commands() {
  uint64_t &flushed_epoch = control_.tlb[0].epoch;
  store(control_.asleep, 1);
  const uint64_t stop_through = load(control_.stop_through), submitted = load(control_.submitted);
  const bool was_idle = submitted_ == completed_;
  if (was_idle && submitted != submitted_)
    store(flushed_epoch, 0);
  const uint64_t mapping_epoch = load(control_.mapping_epoch);

  const auto update = [&](const uint64_t &word, uint64_t &sent, uint64_t value) {
    if (std::exchange(sent, value) != value)
      mailbox_.write(extent_of(word), &value);
  };
  journal_.add_to(mailbox_);
  update(control_.mapping_epoch, mapping_epoch_, mapping_epoch);
  for (uint64_t number = submitted_ + 1; number <= submitted; ++number)
    add_command(number);
  update(control_.stop_through, stop_through_, stop_through);
  update(control_.submitted, submitted_, submitted);
  std::vector<uint64_t> epochs(!was_idle && load(flushed_epoch) < mapping_epoch ? harts_ : 0);
  for (size_t hart = 0; hart < epochs.size(); ++hart)
    mailbox_.read(&epochs[hart], extent_of(control_.tlb[hart].epoch));
  mailbox_.send();
  journal_.acknowledge();

  epochs.push_back(mapping_epoch);
  if (submitted_ != completed_)
    store(flushed_epoch, std::ranges::min(epochs));
}

/// The firmware flushes these words whenever it changes them, so they can be read without a request. Returns
/// `completed`.
uint64_t Relay::fetch_status() {
  constexpr size_t start = offsetof(rvx_control, completed), word_bytes = sizeof(uint64_t);
  constexpr size_t first_of_identity = (offsetof(rvx_control, harts_online) - start) / word_bytes;
  std::array<uint64_t, (offsetof(rvx_control, tlb) - start) / word_bytes> words{};
  const Extent status = extent_of(control_.completed, sizeof words);
  uint64_t *shadow = shadow_.at<uint64_t>(status.offset);
  link_.read(words.data(), status);
  // `harts_online` and a panic's pc vouch for the words after them, which the first read may have fetched too early.
  if (!std::equal(words.begin() + first_of_identity, words.end(), shadow + first_of_identity)) {
    const auto vouching = words;
    link_.read(words.data(), status);
    if (words != vouching)
      return fetch_status();
    for (size_t i = words.size(); i-- > first_of_identity;)
      if (shadow[i] != words[i])
        store(shadow[i], words[i]);
    far_end_->ring();
  }
  return words[0];
}

void Relay::fetch_completions(uint64_t completed) {
  if (completed - completed_ > submitted_ - completed_)
    lose("the card has been reset");
  while (completed_ != completed) {
    const size_t slot = ++completed_ % RVX_RING_SLOTS;
    link_.read(&rings_.completions[slot], extent_of(rings_.completions[slot]));
    if (rings_.commands[slot].flags & RVX_LAUNCH_TIME_HARTS)
      link_.read(rings_.hart_times[slot], extent_of(rings_.hart_times[slot], harts_ * sizeof(rvx_time_span)));
  }
  if (completed == submitted_)
    store(control_.tlb[0].epoch, hart_is_idle);
  store(control_.completed, completed);
  far_end_->ring();
}

} // namespace rvx::kmd::ring
