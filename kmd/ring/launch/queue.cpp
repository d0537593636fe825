#include "launch/queue.h"

#include "error.h"
#include "firmware_panic.h"
#include "rvx/support/log.h"

#include <future>
#include <sched.h>
#include <sys/eventfd.h>

namespace rvx::kmd::ring {
namespace {

// A waiter first polls, then polls while it offers its core to the harts, and then sleeps.
constexpr uint64_t poll_time = 4 * microsecond, yield_time = 100 * microsecond;
constexpr int polls_per_clock_read = 8;
constexpr uint64_t long_launch = 200 * millisecond, longest_sleep = 3600 * second;

// This many wake-ups of hart 0 in a row, each this soon after the last, show that it shares our host core.
constexpr unsigned quick_wake_ups_of_a_shared_core = 4;
constexpr uint64_t quick_wake_up_time = 400 * microsecond;

constexpr int watchdog_interval_ms = 10;
constexpr uint64_t stop_timeout = 2 * second;
constexpr uint64_t lock_timeout_at_exit = second, disconnect_timeout_at_exit = 5 * second;

void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("yield");
#endif
}

} // namespace

Queue::Queue(Connection &connection, unsigned harts, Ring::FaultDecoder decode_fault, std::function<void()> restart)
    : connection_(connection), restart_(std::move(restart)),
      ring_(connection.control(), connection.rings(), harts, std::move(decode_fault), connection.timings()),
      monitor_event_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!monitor_event_)
    throw_errno("cannot create an event descriptor");
  const Lock lock(mutex_);
  start_monitor();
}

Queue::~Queue() { lose_device(); }

void Queue::start_monitor() {
  ring_.synchronize();
  watchdog_ = {};
  harts_are_spread_ = false;
  disconnecting_ = false;
  start_thread("rvx-monitor", [this] { monitor(); }).detach();
  connected_ = true;
}

void Queue::send_code_syncs() {
  for (; !code_syncs_.empty() && ring_.has_room(0); code_syncs_.pop_front()) {
    ring_.push_other(code_syncs_.front());
    wake_firmware();
  }
}

/// A launch may need the code of any module, so it has room only after all code syncs have been sent.
bool Queue::has_room(size_t argument_bytes) {
  if (!is_up())
    return false;
  if (code_syncs_.empty() && ring_.has_room(argument_bytes))
    return true;
  retire();
  send_code_syncs();
  return code_syncs_.empty() && ring_.has_room(argument_bytes);
}

bool Queue::wait_for_room(size_t argument_bytes, uint64_t timeout_ns) {
  Lock lock(mutex_);
  for (const uint64_t start_ns = now_ns(); !has_room(argument_bytes);) {
    const uint64_t left_ns = timeout_ns - std::min(timeout_ns, now_ns() - start_ns);
    if (left_ns == 0)
      return false;
    if (is_up())
      wait_for_serial(lock, ring_.retired() + 1, left_ns);
    else
      bring_up(lock, left_ns);
  }
  return true;
}

/// One step towards a running device: restarts it, or waits while another thread disconnects or restarts it.
void Queue::bring_up(Lock &lock, uint64_t timeout_ns) {
  if (connected_ || restarting_)
    connection_changed_.wait_for(lock, std::chrono::nanoseconds(std::min(timeout_ns, longest_sleep)));
  else
    restart(lock);
}

/// Drops the lock meanwhile, so that calls which must not block do not wait for the device to boot.
void Queue::restart(Lock &lock) {
  RVX_LOG(Info, "restarting the device");
  restarting_ = true;
  try {
    // A restart touches much stack and heap. On a short-lived thread, that memory goes back to the host afterwards.
    std::packaged_task<void()> restart([this] {
      restart_();
      connection_.placement();
    });
    std::thread thread = start_thread("rvx-restart", std::ref(restart));
    lock.unlock();
    thread.join();
    lock.lock();
    restart.get_future().get();
    start_monitor();
  } catch (const std::exception &error) {
    connection_.close();
    restarting_ = false;
    connection_changed_.notify_all();
    throw Error(RVX_ERROR_DEVICE_LOST, std::string("the device was lost and cannot be restarted: ") + error.what());
  }
  restarting_ = false;
  connection_changed_.notify_all();
}

void Queue::place_harts(bool spread) {
  harts_are_spread_ = spread;
  if (HartPlacement *placement = connection_.placement())
    spread ? placement->spread(sched_getcpu()) : placement->release();
}

void Queue::wake_firmware() {
  if (!load(connection_.control().asleep))
    return;
  // If hart 0 sleeps although launches come back to back, it must share a host core with this thread. Move it.
  const uint64_t now = now_ns();
  quick_wake_ups_ = now - std::exchange(last_wake_up_ns_, now) < quick_wake_up_time ? quick_wake_ups_ + 1 : 0;
  if (quick_wake_ups_ >= quick_wake_ups_of_a_shared_core)
    place_harts(true);
  store(connection_.control().asleep, 0);
  connection_.ring_doorbell();
}

rvxTicket Queue::try_launch(const rvx_command &command, const rvxLaunchConfig &config) {
  const Lock lock(mutex_);
  if (!has_room(config.argument_bytes))
    return 0;
  if (command.launch.groups > 1 && !harts_are_spread_)
    place_harts(true);
  const rvxTicket ticket = ring_.push_launch(command, config);
  wake_firmware();
  if (config.timeout_ns != 0) {
    watchdog_.last_limited_serial = ring_.submitted();
    if (!std::exchange(watchdog_.active, true))
      wake_monitor();
  }
  return ticket;
}

void Queue::sync_code(uint64_t physical, uint64_t bytes) {
  rvx_command command{.kind = RVX_COMMAND_SYNC_CODE};
  command.code = {physical, bytes};
  Lock lock(mutex_);
  while (!is_up())
    bring_up(lock, RVX_WAIT_FOREVER);
  code_syncs_.push_back(command);
  retire();
  send_code_syncs();
}

void Queue::wait_until_up() {
  Lock lock(mutex_);
  while (!is_up())
    bring_up(lock, RVX_WAIT_FOREVER);
}

/// Collects results, wakes the waiters whose launches have ended, and asks for an interrupt for the next waiter.
void Queue::retire() {
  ring_.retire();
  while (!waiters_.empty()) {
    const auto [serial, waiter] = *waiters_.begin();
    if (serial > ring_.retired()) {
      store(connection_.control().interrupt_at, ring_.firmware_number(serial));
      ring_.retire(); // it may have been completed just before that store
      if (serial > ring_.retired())
        return;
    }
    waiter->notify_one();
    waiters_.erase(waiters_.begin());
  }
}

void Queue::spin_until_completed(uint64_t number, uint64_t start_ns, uint64_t timeout_ns) const {
  const uint64_t &completed = connection_.control().completed;
  for (uint64_t waited = 0; waited < std::min(timeout_ns, yield_time); waited = now_ns() - start_ns) {
    for (int i = 0; i < polls_per_clock_read; ++i, relax())
      if (load(completed) >= number)
        return;
    if (waited > poll_time)
      sched_yield();
  }
}

bool Queue::wait_for_serial(Lock &lock, uint64_t serial, uint64_t timeout_ns) {
  retire();
  if (ring_.retired() >= serial || timeout_ns == 0)
    return ring_.retired() >= serial;

  const uint64_t start_ns = now_ns(), number = ring_.firmware_number(serial);
  lock.unlock();
  spin_until_completed(number, start_ns, timeout_ns);
  lock.lock();
  retire();
  if (ring_.retired() >= serial)
    return true;

  std::condition_variable woken;
  const auto entry = waiters_.emplace(serial, &woken);
  retire();
  while (ring_.retired() < serial) {
    const uint64_t waited = now_ns() - start_ns;
    if (waited >= timeout_ns) {
      waiters_.erase(entry);
      retire();
      break;
    }
    // Over a long launch the host's scheduler places the harts better, since it also knows of other processes.
    if (waited >= long_launch)
      place_harts(false);
    const uint64_t until = waited >= long_launch ? waited + longest_sleep : long_launch;
    woken.wait_for(lock, std::chrono::nanoseconds(std::min(timeout_ns, until) - waited));
  }
  return ring_.retired() >= serial;
}

bool Queue::wait(rvxTicket ticket, uint64_t timeout_ns) {
  Lock lock(mutex_);
  const uint64_t serial = ring_.pending_serial(ticket);
  return serial == 0 || wait_for_serial(lock, serial, timeout_ns);
}

Ring::Completion Queue::take_result(rvxTicket ticket) {
  const Lock lock(mutex_);
  if (ring_.pending_serial(ticket) != 0)
    retire();
  return ring_.pending_serial(ticket) == 0 ? ring_.take(ticket) : Ring::Completion{};
}

bool Queue::get_timing(rvxLaunchTiming &timing, rvxTicket ticket) {
  const Lock lock(mutex_);
  retire();
  timing = ring_.timing(ticket);
  return ring_.pending_serial(ticket) == 0;
}

void Queue::lose_device() {
  Lock lock(mutex_);
  connection_changed_.wait(lock, [&] { return !restarting_; });
  disconnecting_ = true;
  wake_monitor();
  connection_changed_.wait(lock, [&] { return !connected_ || !disconnecting_; });
}

// exit() may come from a signal handler that has interrupted the KMD, so this waits for nothing without limit.
void Queue::disconnect_if_idle() {
  Lock lock(mutex_, std::defer_lock);
  for (const uint64_t deadline = now_ns() + lock_timeout_at_exit; !lock.try_lock();
       std::this_thread::sleep_for(std::chrono::milliseconds(1)))
    if (now_ns() > deadline)
      return;
  retire();
  if (ring_.running() || restarting_)
    return;
  disconnecting_ = true;
  wake_monitor();
  connection_changed_.wait_for(lock, std::chrono::nanoseconds(disconnect_timeout_at_exit),
                               [&] { return !connected_ || !disconnecting_; });
}

void Queue::wake_monitor() const { eventfd_write(monitor_event_.get(), 1); }

/// Returns false if the device has ignored a request to stop.
bool Queue::enforce_time_limit() {
  const auto running = ring_.running();
  const uint64_t now = now_ns();
  // The watchdog stays active for one interval after the last launch with a limit has ended. So in a stream of short
  // launches, each need not wake the monitor.
  watchdog_.active = watchdog_.last_limited_serial != 0;
  if (watchdog_.last_limited_serial <= ring_.retired())
    watchdog_.last_limited_serial = 0;
  if (!running || running->timeout_ns == 0)
    return true;
  if (running->serial != watchdog_.serial) {
    watchdog_.serial = running->serial;
    watchdog_.since_ns = now;
    watchdog_.stop_sent_ns = 0;
  }
  if (now - watchdog_.since_ns < running->timeout_ns)
    return true;
  if (watchdog_.stop_sent_ns == 0)
    watchdog_.stop_sent_ns = now;
  store(connection_.control().stop_through, ring_.firmware_number(running->serial));
  connection_.ring_doorbell();
  return now - watchdog_.stop_sent_ns < stop_timeout;
}

void Queue::monitor() {
  const auto doorbell = connection_.doorbell();
  Lock lock(mutex_);
  uint64_t timed_out = 0;
  bool closed = false;
  while (!closed && !disconnecting_ && !connection_.has_panicked()) {
    if (!enforce_time_limit()) {
      timed_out = watchdog_.serial;
      break;
    }
    const int timeout_ms = watchdog_.active ? watchdog_interval_ms : -1;
    lock.unlock();
    const Doorbell::Event event = doorbell->wait(timeout_ms, monitor_event_.get());
    if (eventfd_t ignored = 0; event == Doorbell::Event::None)
      eventfd_read(monitor_event_.get(), &ignored);
    closed = event == Doorbell::Event::Closed;
    lock.lock();
    retire();
  }

  const rvxFault panic = connection_.panic();
  if (connection_.has_panicked())
    RVX_LOG(Warning, describe_panic(panic));
  else if (closed || timed_out != 0)
    RVX_LOG(Info, "the device is lost: it ", closed ? "closed its doorbell" : "ignored a request to stop");

  // A device that we cannot switch off should at least leave the application's buffers alone.
  store(connection_.control().stop_through, ring_.firmware_number(ring_.submitted()));
  connection_.ring_doorbell();
  connection_.close();
  ring_.abandon(timed_out, panic);
  retire();
  connected_ = false;
  connection_changed_.notify_all();
}

} // namespace rvx::kmd::ring
