#include "launcher.h"

#include "machine.h"
#include "stream.h"
#include "traps.h"

#include <algorithm>
#include <sys/mman.h>
#include <thread>
#include <utility>

namespace rvx::agent {
namespace {

// Enough chunks that the harts finish within a few percent of each other.
constexpr uint64_t chunks_per_hart = 16;
constexpr std::chrono::milliseconds watchdog_interval{10};

void wipe_hart_memory(const wire::Configure &configuration, bool is_first) {
  const wire::HartLayout &layout = configuration.layout;
  for (uint64_t hart = 0; hart < configuration.harts; ++hart) {
    map_zeros(layout.stack(hart), layout.stack_bytes, PROT_READ | PROT_WRITE, is_first);
    map_zeros(layout.local_memory(hart), layout.local_memory_bytes, PROT_READ | PROT_WRITE, is_first);
  }
}

std::byte *map_arguments(int file, int protection) {
  void *start = mmap(nullptr, RVX_MAX_ARGUMENT_BYTES, protection, MAP_SHARED, file, 0);
  if (start == MAP_FAILED)
    quit_with_errno("cannot map the arguments");
  return static_cast<std::byte *>(start);
}

void bind_to_core(uint64_t hart) {
  const std::vector<int> cpus = usable_cpus();
  cpu_set_t one{};
  CPU_SET(cpus[hart % cpus.size()], &one);
  sched_setaffinity(0, sizeof one, &one);
}

} // namespace

Launcher::Launcher(Device &device) : device_(device), has_vectors_(vlen() != 0), shares_(device.configuration.harts) {
  const int file = create_memory_file(RVX_MAX_ARGUMENT_BYTES);
  writable_arguments_ = map_arguments(file, PROT_READ | PROT_WRITE);
  device.arguments = map_arguments(file, PROT_READ);
  wipe_hart_memory(device.configuration, true);

  for (uint64_t index = 0; index < device.configuration.harts; ++index)
    device.harts.push_back(new Hart{.device = &device, .index = index});
  for (Hart *hart : device.harts)
    std::thread([this, hart] { be_hart(*hart); }).detach();
  std::thread([this] { enforce_time_limits(); }).detach();
  Lock lock(mutex_);
  for_leader_.wait(lock, [&] { return harts_ready_ == device.harts.size(); });
}

void Launcher::submit(const wire::Launch &launch, wire::Bytes arguments) {
  Job job{launch, {arguments.begin(), arguments.end()}};
  Lock lock(mutex_);
  queue_.push_back(std::move(job));
  lock.unlock();
  for_leader_.notify_one();
}

void Launcher::be_hart(Hart &hart) {
  adopt_thread(hart);
  if (device_.configuration.cycle_source == wire::CycleSource::Csr)
    bind_to_core(hart.index);
  const CycleCounter counter(device_.configuration.cycle_source);
  Lock lock(mutex_);
  if (!counter.problem().empty())
    why_no_cycles_ = counter.problem();
  ++harts_ready_;
  lock.unlock();
  for_leader_.notify_all();
  hart.index == 0 ? lead(hart, counter) : help(hart, counter);
}

void Launcher::lead(Hart &hart, const CycleCounter &counter) {
  for (;;) {
    Lock lock(mutex_);
    for_leader_.wait(lock, [&] { return !queue_.empty(); });
    const Job job = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();

    const wire::Launch &launch = job.launch;
    wire::Completion completion{.serial = launch.serial};
    completion.skipped =
        (launch.flags & wire::Skip) || (launch.after != 0 && has_failed_[launch.after % has_failed_.size()]);
    prepare(job);
    completion.time.start = now_ns();
    if (!completion.skipped)
      run_together(hart, counter);
    completion.time.end = now_ns();
    if (device_.has_fault)
      completion.fault = device_.fault;
    has_failed_[launch.serial % has_failed_.size()] = completion.skipped || device_.has_fault;
    report(completion, launch.flags & wire::TimeHarts);
  }
}

void Launcher::prepare(const Job &job) {
  launch_ = job.launch;
  const bool is_new_context = device_.memory.enter(launch_.context);
  if (is_new_context) {
    wipe_hart_memory(device_.configuration, false);
    std::fill_n(writable_arguments_, RVX_MAX_ARGUMENT_BYTES, std::byte{});
  }
  for (Share &share : shares_)
    share = {.has_leftovers = share.has_leftovers || is_new_context};
  std::ranges::copy(job.arguments, writable_arguments_);
  groups_ = launch_.num_groups[0] * launch_.num_groups[1] * launch_.num_groups[2];
  chunk_ = std::max<uint64_t>(1, groups_ / (chunks_per_hart * shares_.size()));
  device_.function = launch_.function;
  device_.emulator = launch_.emulator;
  device_.is_stopping = device_.has_fault = false;
}

void Launcher::run_together(Hart &hart, const CycleCounter &counter) {
  const uint64_t helpers = std::min<uint64_t>(groups_, shares_.size()) - 1;
  Lock lock(mutex_);
  wants_every_hart_ = launch_.flags & wire::EveryHart;
  helpers_wanted_ = helpers;
  helpers_working_ = wants_every_hart_ ? helpers : 0;
  next_group_ = (helpers_working_ + 1) * chunk_;
  request_ += helpers != 0;
  if (launch_.timeout_ns != 0) {
    const uint64_t now = now_ns();
    deadline_ns_ = now + std::min(launch_.timeout_ns, UINT64_MAX - now);
    if (!std::exchange(watchdog_is_awake_, true))
      for_watchdog_.notify_one();
  }
  lock.unlock();
  if (helpers != 0)
    for_helpers_.notify_all();

  take_part(hart, counter);

  // A helper that has not woken by now is not waited for, unless a chunk is kept for it.
  lock.lock();
  for_leader_.wait(lock, [&] { return helpers_working_ == 0; });
  helpers_wanted_ = deadline_ns_ = 0;
}

void Launcher::help(Hart &hart, const CycleCounter &counter) {
  Lock lock(mutex_);
  for (uint64_t seen = 0;;) {
    for_helpers_.wait(lock, [&] { return request_ != seen; });
    seen = request_;
    if (hart.index > helpers_wanted_)
      continue;
    helpers_working_ += !wants_every_hart_;
    lock.unlock();
    take_part(hart, counter);
    lock.lock();
    if (--helpers_working_ == 0)
      for_leader_.notify_one();
  }
}

// It stays awake for one interval after a launch has ended, so that in a stream of launches each need not wake it.
void Launcher::enforce_time_limits() {
  for (Lock lock(mutex_);;) {
    for_watchdog_.wait(lock, [&] { return watchdog_is_awake_; });
    for_watchdog_.wait_for(lock, watchdog_interval);
    watchdog_is_awake_ = deadline_ns_ != 0;
    if (deadline_ns_ != 0 && now_ns() >= deadline_ns_)
      stop_launch(device_);
  }
}

void Launcher::take_part(Hart &hart, const CycleCounter &counter) {
  const bool has_own_chunk = hart.index == 0 || (launch_.flags & wire::EveryHart);
  struct Call {
    Launcher &launcher;
    Hart &hart;
    uint64_t first;
  } call{*this, hart, has_own_chunk ? hart.index * chunk_ : next_group_.fetch_add(chunk_, std::memory_order_relaxed)};
  if (call.first >= groups_)
    return;

  Share &share = shares_[hart.index];
  if (std::exchange(share.has_leftovers, false)) {
    for (uint64_t entry = 0; entry < device_.configuration.csr_count; ++entry)
      hart.csrs[entry] = device_.configuration.csrs[entry].value;
    clear_scalar_registers();
    if (has_vectors_)
      clear_vector_registers();
  }
  share.time.start = now_ns();
  const uint64_t cycles_before = counter.read();
  run_guarded(
      &hart.saved,
      [](void *argument) {
        const Call &call = *static_cast<Call *>(argument);
        call.launcher.run_groups(call.hart, call.first);
      },
      &call);
  share.cycles = counter.read() - cycles_before;
  share.time.end = now_ns();
}

/// A signal may end this at any point, so it owns nothing and calls nothing but the kernel.
void Launcher::run_groups(Hart &hart, uint64_t first) {
  const wire::HartLayout &layout = device_.configuration.layout;
  rvx_group_context context{.work_dim = launch_.work_dim, .local_memory = layout.local_memory(hart.index)};
  std::ranges::copy(launch_.num_groups, context.num_groups);
  std::ranges::copy(launch_.local_size, context.local_size);
  std::ranges::copy(launch_.global_offset, context.global_offset);
  const uint64_t width = launch_.num_groups[0], height = launch_.num_groups[1], function = launch_.function;
  const uint64_t stack_top = layout.stack(hart.index) + layout.stack_bytes;
  const std::byte *const arguments = device_.arguments;
  std::ranges::fill(hart.group, 0);

  hart.in_kernel = true;
  if (device_.is_stopping) {
    hart.in_kernel = false;
    return record_stop(hart);
  }
  for (; first < groups_; first = next_group_.fetch_add(chunk_, std::memory_order_relaxed)) {
    uint64_t x = first % width, y = first / width % height, z = first / width / height;
    for (uint64_t left = std::min(chunk_, groups_ - first); left != 0; x = 0) {
      const uint64_t row_end = std::min(width, x + left);
      left -= row_end - x;
      hart.group[1] = y;
      hart.group[2] = z;
      for (; x < row_end; ++x) {
        hart.group[0] = x;
        call_group(arguments, &context, x, y, z, function, stack_top);
      }
      if (++y == height) {
        y = 0;
        ++z;
      }
    }
  }
  hart.in_kernel = false;
}

void Launcher::report(wire::Completion completion, bool with_hart_times) {
  std::vector<rvx_time_span> times;
  for (const Share &share : shares_) {
    completion.cycles = std::max(completion.cycles, share.cycles);
    completion.hart_cycles += share.cycles;
    completion.harts += share.time.end != 0;
    if (with_hart_times)
      times.push_back(share.time);
  }
  send(wire::Kind::Completion, wire::bytes_of(completion), std::as_bytes(std::span(times)));
}

} // namespace rvx::agent
