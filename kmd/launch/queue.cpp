#include "launch/queue.h"

#include "error.h"

#include <future>
#include <sched.h>
#include <sys/eventfd.h>

namespace rvx::kmd {
namespace {

// A waiter first polls, then polls while it offers its core to the harts, and then sleeps.
constexpr uint64_t poll_time = 4 * microsecond, yield_time = 100 * microsecond;
constexpr uint64_t quick_ring_time = 400 * microsecond;
constexpr unsigned quick_rings_of_a_shared_core = 4;
constexpr int watch_interval_ms = 10;
constexpr uint64_t stop_patience = 2 * second;
constexpr uint64_t long_launch = 200 * millisecond, longest_sleep = 3600 * second;

void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("yield");
#endif
}

} // namespace

Queue::Queue(Link &link, unsigned harts, Ring::FaultDecoder decode_fault, std::function<void()> restart)
    : link_(link), restart_(std::move(restart)), ring_(link.control(), link.rings(), harts, std::move(decode_fault)),
      monitor_event_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!monitor_event_)
    throw_errno("cannot create an event descriptor");
  const Lock lock(mutex_);
  start_monitor();
}

Queue::~Queue() { lose_device(); }

void Queue::start_monitor() {
  ring_.synchronize();
  watch_ = {};
  harts_are_spread_ = false;
  giving_up_ = false;
  start_thread("rvx-monitor", [this] { monitor(); }).detach();
  connected_ = true;
}

/// Returns false if the time ran out.
bool Queue::make_room(Lock &lock, size_t argument_bytes, uint64_t timeout_ns) {
  const auto has_room = [&] { return connected_ && !giving_up_ && ring_.has_room(argument_bytes); };
  if (has_room())
    return true;
  retire();
  for (const uint64_t start_ns = now_ns(); !has_room();) {
    const uint64_t left_ns = timeout_ns - std::min(timeout_ns, now_ns() - start_ns);
    if (left_ns == 0)
      return false;
    if (restarting_ || (connected_ && giving_up_))
      connection_changed_.wait_for(lock, std::chrono::nanoseconds(std::min(left_ns, longest_sleep)));
    else if (connected_)
      wait_for_serial(lock, ring_.retired() + 1, left_ns);
    else
      restart(lock);
  }
  return true;
}

/// Drops the lock meanwhile, so that calls which must not block do not wait for the device to boot.
void Queue::restart(Lock &lock) {
  restarting_ = true;
  try {
    // On a thread that then ends, or each caller that met a dead device would keep the stack and heap that this takes.
    std::packaged_task<void()> restart([this] {
      restart_();
      link_.placement();
    });
    std::thread thread = start_thread("rvx-restart", std::ref(restart));
    lock.unlock();
    thread.join();
    lock.lock();
    restart.get_future().get();
    start_monitor();
  } catch (const std::exception &error) {
    link_.close();
    restarting_ = false;
    connection_changed_.notify_all();
    throw Error(RVX_ERROR_DEVICE_LOST, std::string("the device was lost and cannot be restarted: ") + error.what());
  }
  restarting_ = false;
  connection_changed_.notify_all();
}

bool Queue::wait_for_room(size_t argument_bytes, uint64_t timeout_ns) {
  Lock lock(mutex_);
  return make_room(lock, argument_bytes, timeout_ns);
}

void Queue::place_harts(bool spread) {
  harts_are_spread_ = spread;
  if (HartPlacement *placement = link_.placement())
    spread ? placement->spread(sched_getcpu()) : placement->release();
}

void Queue::wake_firmware() {
  if (!load(link_.control().asleep))
    return;
  // A leader that falls asleep between launches that follow so closely is taking turns with us on one core.
  const uint64_t now = now_ns();
  quick_rings_ = now - std::exchange(last_ring_ns_, now) < quick_ring_time ? quick_rings_ + 1 : 0;
  if (quick_rings_ >= quick_rings_of_a_shared_core)
    place_harts(true);
  store(link_.control().asleep, 0);
  link_.ring();
}

rvxTicket Queue::launch(const rvx_command &command, const rvxLaunchConfig &config, bool wait_for_room) {
  Lock lock(mutex_);
  if (!make_room(lock, config.argument_bytes, wait_for_room ? RVX_WAIT_FOREVER : 0))
    return 0;
  if (command.launch.groups > 1 && !harts_are_spread_)
    place_harts(true);
  const rvxTicket ticket = ring_.push_launch(command, config);
  wake_firmware();
  if (config.timeout_ns != 0) {
    watch_.last_limited_serial = ring_.submitted();
    if (!std::exchange(watch_.active, true))
      wake_monitor();
  }
  return ticket;
}

void Queue::sync_code(uint64_t physical, uint64_t bytes) {
  rvx_command command{.kind = RVX_COMMAND_SYNC_CODE};
  command.code = {physical, bytes};
  Lock lock(mutex_);
  make_room(lock, 0, RVX_WAIT_FOREVER);
  ring_.push_other(command);
  wake_firmware();
}

/// Also wakes the sleepers whose launches have ended, and has the device interrupt for the next of them.
void Queue::retire() {
  ring_.retire();
  while (!sleepers_.empty()) {
    const auto [serial, sleeper] = *sleepers_.begin();
    if (serial > ring_.retired()) {
      store(link_.control().interrupt_at, ring_.firmware_number(serial));
      ring_.retire(); // it may have been completed just before that store
      if (serial > ring_.retired())
        return;
    }
    sleeper->notify_one();
    sleepers_.erase(sleepers_.begin());
  }
}

void Queue::spin_until_completed(uint64_t number, uint64_t start_ns, uint64_t timeout_ns) const {
  const uint64_t &completed = link_.control().completed;
  for (uint64_t waited = 0; waited < std::min(timeout_ns, yield_time); waited = now_ns() - start_ns) {
    for (int i = 0; i < 8; ++i, relax())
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
  const auto entry = sleepers_.emplace(serial, &woken);
  retire();
  while (ring_.retired() < serial) {
    const uint64_t waited = now_ns() - start_ns;
    if (waited >= timeout_ns) {
      sleepers_.erase(entry);
      retire();
      break;
    }
    // Over a long launch the scheduler does better, since it also knows of other processes.
    if (waited >= long_launch)
      place_harts(false);
    const uint64_t until = waited >= long_launch ? waited + longest_sleep : long_launch;
    woken.wait_for(lock, std::chrono::nanoseconds(std::min(timeout_ns, until) - waited));
  }
  return ring_.retired() >= serial;
}

bool Queue::wait_for_ticket(Lock &lock, rvxTicket ticket, uint64_t timeout_ns) {
  const uint64_t serial = ring_.pending_serial(ticket);
  return serial == 0 || wait_for_serial(lock, serial, timeout_ns);
}

bool Queue::await(rvxTicket ticket, uint64_t timeout_ns) {
  Lock lock(mutex_);
  return wait_for_ticket(lock, ticket, timeout_ns);
}

Ring::Ending Queue::wait(rvxTicket ticket, uint64_t timeout_ns) {
  Lock lock(mutex_);
  return wait_for_ticket(lock, ticket, timeout_ns) ? ring_.take(ticket) : Ring::Ending{};
}

void Queue::lose_device() {
  Lock lock(mutex_);
  connection_changed_.wait(lock, [&] { return !restarting_; });
  giving_up_ = true;
  wake_monitor();
  connection_changed_.wait(lock, [&] { return !connected_ || !giving_up_; });
}

// exit() may come from a signal handler that has interrupted the KMD, so this waits for nothing without limit.
void Queue::disconnect_if_idle() {
  Lock lock(mutex_, std::defer_lock);
  for (const uint64_t deadline = now_ns() + second; !lock.try_lock();
       std::this_thread::sleep_for(std::chrono::milliseconds(1)))
    if (now_ns() > deadline)
      return;
  retire();
  if (ring_.running() || restarting_)
    return;
  giving_up_ = true;
  wake_monitor();
  connection_changed_.wait_for(lock, std::chrono::seconds(5), [&] { return !connected_ || !giving_up_; });
}

void Queue::wake_monitor() const { eventfd_write(monitor_event_.get(), 1); }

/// Returns false if the device has ignored a request to stop.
bool Queue::enforce_time_limit() {
  const auto running = ring_.running();
  const uint64_t now = now_ns();
  // One more look after the last limit, so that a stream of short launches need not wake the monitor each time.
  watch_.active = watch_.last_limited_serial != 0;
  if (watch_.last_limited_serial <= ring_.retired())
    watch_.last_limited_serial = 0;
  if (!running || running->timeout_ns == 0)
    return true;
  if (running->serial != watch_.serial) {
    watch_.serial = running->serial;
    watch_.since_ns = now;
    watch_.stop_sent_ns = 0;
  }
  if (now - watch_.since_ns < running->timeout_ns)
    return true;
  if (watch_.stop_sent_ns == 0)
    watch_.stop_sent_ns = now;
  store(link_.control().stop_through, ring_.firmware_number(running->serial));
  link_.ring();
  return now - watch_.stop_sent_ns < stop_patience;
}

void Queue::monitor() {
  const auto doorbell = link_.doorbell();
  Lock lock(mutex_);
  uint64_t timed_out = 0;
  for (bool closed = false; !closed && !giving_up_ && load(link_.control().panic_pc) == 0;) {
    if (!enforce_time_limit()) {
      timed_out = watch_.serial;
      break;
    }
    const int timeout_ms = watch_.active ? watch_interval_ms : -1;
    lock.unlock();
    const Doorbell::Event event = doorbell->wait(timeout_ms, monitor_event_.get());
    if (eventfd_t ignored = 0; event == Doorbell::Event::None)
      eventfd_read(monitor_event_.get(), &ignored);
    closed = event == Doorbell::Event::Closed;
    lock.lock();
    retire();
  }

  // A device that we cannot switch off should at least leave the application's buffers alone.
  store(link_.control().stop_through, ring_.firmware_number(ring_.submitted()));
  link_.ring();
  link_.close();
  ring_.abandon(timed_out);
  retire();
  connected_ = false;
  connection_changed_.notify_all();
}

} // namespace rvx::kmd
