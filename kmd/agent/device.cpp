#include "device.h"

#include "device_list.h"
#include "error.h"
#include "host.h"
#include "rvx/qemu/command.h"
#include "rvx/support/log.h"
#include "rvx/support/programs.h"

#include <csignal>

namespace rvx::kmd::agent {
namespace {

constexpr uint64_t longest_sleep = 3600 * second;

template <typename T>
T or_no_device(Result<T> result) {
  if (!result)
    throw Error(RVX_ERROR_NO_DEVICE, result.error());
  return std::move(*result);
}

std::vector<std::string> command_of(const description::Device &device) {
  std::vector<std::string> words;
  if (device.agent.command.empty() && !description::host_is_riscv)
    words = or_no_device(qemu::user_mode_command(device));
  const std::vector<std::string> agent = or_no_device(description::agent_command(device.agent));
  words.insert(words.end(), agent.begin(), agent.end());
  return words;
}

wire::CycleSource cycle_source(const description::Device &device) {
  if (options::profile().empty())
    return wire::CycleSource::None;
  return device.agent.reads_cycle_csr ? wire::CycleSource::Csr : wire::CycleSource::Perf;
}

wire::Configure configure(const description::Device &device, const rvxBackendSettings &settings, const Window &window) {
  wire::Configure configuration{.harts = uint64_t{settings.clusters} * settings.cores_per_cluster,
                                .cores_per_cluster = settings.cores_per_cluster,
                                .layout = {whole_pages(device.stack_bytes), whole_pages(device.local_memory_bytes)},
                                .window_start = window.start(),
                                .window_bytes = window.bytes(),
                                .inherits_memory = window.is_shared(),
                                .cycle_source = cycle_source(device)};
  if (configuration.layout.start_of(configuration.harts) > wire::hart_memory_end)
    throw Error(RVX_ERROR_NO_DEVICE, device.path.string() + ": the agent has no room for the stacks of " +
                                         std::to_string(configuration.harts) +
                                         " harts; lower `stack_memory` or `cores`");
  for (const description::Csr &csr : device.csrs)
    configuration.csrs[configuration.csr_count++] = {csr.number, csr.value, csr.writable};
  return configuration;
}

} // namespace

void refuse_lost_context(const Context &context) {
  throw Error(RVX_ERROR_DEVICE_LOST, "the context's memory went with the agent: " + context.connection->why_ended() +
                                         "; a new context starts it again");
}

Device::Device(const rvxBackendSettings &settings)
    : description_(device_at(fixed_devices(), settings.ordinal).description()), window_(Window::of(description_)),
      configuration_(configure(description_, settings, *window_)),
      launches_(settings.ordinal, configuration_.harts, settings.cores_per_cluster) {
  Lock lock(mutex_);
  connect(lock);
  if (configuration_.cycle_source == wire::CycleSource::None)
    why_no_counters_ = "RVX_PROFILE is not set";
  else if (first_answer_.why_no_cycles[0] == '\0')
    why_no_counters_ = "the agent measures cycles and nothing else";
  else
    why_no_counters_ = std::string("the agent cannot measure cycles: ") + first_answer_.why_no_cycles;
}

rvxBackendInfo Device::info() const {
  uint64_t capabilities = RVX_BACKEND_PAGING | RVX_BACKEND_SHARING | RVX_BACKEND_MIRRORS;
  // To lose an agent that has its own memory is no passing fault.
  if (window_->is_shared())
    capabilities |= RVX_BACKEND_HOST_MAPPING | RVX_BACKEND_EQUAL_ADDRESSES | RVX_BACKEND_FAULT_INJECTION;
  if (configuration_.cycle_source != wire::CycleSource::None && first_answer_.why_no_cycles[0] == '\0')
    capabilities |= RVX_BACKEND_MEASURED_CYCLES;
  return {.name = "agent",
          .why_no_counters = why_no_counters_.c_str(),
          .capabilities = capabilities,
          .clusters = static_cast<uint32_t>(configuration_.harts / configuration_.cores_per_cluster),
          .cores_per_cluster = static_cast<uint32_t>(configuration_.cores_per_cluster),
          .vlen = static_cast<uint32_t>(first_answer_.vlen),
          .share_group = window_->is_shared(),
          .misa = first_answer_.misa,
          .timer_hz = first_answer_.timer_hz,
          .max_argument_bytes = RVX_MAX_ARGUMENT_BYTES};
}

rvxHartMemory Device::hart_memory(uint32_t cluster, uint32_t core) const {
  const uint64_t hart = cluster * configuration_.cores_per_cluster + core;
  return {configuration_.layout.local_memory(hart), configuration_.layout.stack(hart)};
}

// The connection

Connection::Listener Device::listener() {
  return {.on_completion =
              [this](wire::Bytes message) {
                Lock lock(mutex_);
                launches_.complete(message);
                lock.unlock();
                changed_.notify_all();
              },
          .on_silence =
              [this] {
                const Lock lock(mutex_);
                // Behind a command, a launch may still be on its way. There the connection has its own limit.
                if (window_->is_shared() && launches_.is_overdue())
                  throw Error(RVX_ERROR_DEVICE_LOST, "it did not stop a launch at its time limit");
                return !launches_.is_idle();
              },
          .on_end =
              [this] {
                const Lock lock(mutex_);
                if (is_up_ && !window_->is_shared())
                  RVX_LOG(Warning, "the agent of `", description_.name,
                          "` is lost, and its buffers with it: ", connection_->why_ended());
                is_up_ = false;
                has_ended_ = true;
                launches_.abandon();
                changed_.notify_all();
              }};
}

std::pair<std::shared_ptr<Connection>, wire::Ready> Device::start_agent() {
  if (start_failure_injected_.exchange(false))
    throw Error(RVX_ERROR_NO_DEVICE, "rvxDeviceInjectFault asked for this failure");
  const Connection::Options options{command_of(description_), window_->file(),
                                    window_->is_shared() ? 0 : description_.agent.timeout_seconds};
  RVX_LOG(Info, "starting the agent of `", description_.name, "` with ", options.arguments[0]);
  auto connection = std::make_shared<Connection>(options, listener());
  wire::Ready ready{};
  if (!connection
           ->ask(wire::Kind::Configure, wire::bytes_of(configuration_), std::as_writable_bytes(std::span(&ready, 1)))
           .get())
    throw Error(RVX_ERROR_NO_DEVICE,
                description_.path.string() + ": the agent did not start: " + connection->why_ended());
  ready.why_no_cycles[sizeof ready.why_no_cycles - 1] = '\0';
  // Code that was compiled for the first machine must not run on another.
  if (first_answer_.timer_hz != 0 && (ready.misa != first_answer_.misa || ready.vlen != first_answer_.vlen))
    throw Error(RVX_ERROR_NO_DEVICE, "its command now leads to another kind of machine");
  return {connection, ready};
}

/// Drops the lock meanwhile, so that calls which must not block do not wait for the agent.
void Device::connect(Lock &lock) {
  is_starting_ = true;
  has_ended_ = false;
  lock.unlock();
  try {
    auto [connection, ready] = start_agent();
    lock.lock();
    if (first_answer_.timer_hz == 0)
      first_answer_ = ready;
    launches_.synchronize(ready.now_ns);
    connection_ = std::move(connection);
    for (const auto &[place, region] : regions_)
      connection_->send(wire::Kind::Map, wire::bytes_of(region));
    is_up_ = !has_ended_;
    is_starting_ = false;
    changed_.notify_all();
  } catch (...) {
    if (!lock)
      lock.lock();
    is_starting_ = false;
    changed_.notify_all();
    throw;
  }
}

void Device::reconnect(Lock &lock) {
  // The old one goes without the lock, which its thread may be waiting for.
  std::shared_ptr<Connection> old = std::exchange(connection_, nullptr);
  is_starting_ = true;
  lock.unlock();
  old.reset();
  lock.lock();
  try {
    connect(lock);
  } catch (const std::exception &error) {
    throw Error(RVX_ERROR_DEVICE_LOST, std::string("the device was lost and cannot be restarted: ") + error.what());
  }
}

Connection *Device::connection_of(const Context &context) const {
  return is_up_ && (!context.connection || context.connection == connection_) ? connection_.get() : nullptr;
}

int Device::process_id() {
  const Lock lock(mutex_);
  return is_up_ && window_->is_shared() ? connection_->process_id() : 0;
}

void Device::inject(rvxInjectedFault fault) {
  if (fault == RVX_INJECT_START_FAILURE) {
    start_failure_injected_ = true;
  } else if (fault == RVX_INJECT_DEVICE_DEATH) {
    Lock lock(mutex_);
    changed_.wait(lock, [&] { return !is_starting_; });
    const Connection *doomed = connection_.get();
    if (is_up_)
      connection_->close("rvxDeviceInjectFault asked for that");
    changed_.wait(lock, [&] { return !is_up_ || connection_.get() != doomed; });
  } else if (const int process = process_id(); process == 0 || kill(process, SIGSTOP) != 0) {
    throw Error(RVX_ERROR_NOT_SUPPORTED, "the KMD runs no agent for this device just now");
  }
}

// Memory

std::unique_ptr<Context> Device::create_context() {
  Lock lock(mutex_);
  if (window_->is_shared())
    return std::make_unique<Context>(Context{*this, ++contexts_made_});
  changed_.wait(lock, [&] { return !is_starting_; });
  if (!is_up_)
    reconnect(lock);
  return std::make_unique<Context>(Context{*this, ++contexts_made_, connection_});
}

std::shared_ptr<const Allocation> Device::allocate(uint64_t bytes, uint64_t alignment) {
  try {
    return std::make_shared<Allocation>(window_, bytes, alignment);
  } catch (const Error &) {
    Lock lock(mutex_);
    if (!is_up_)
      throw;
    std::future<bool> caught_up = connection_->ask(wire::Kind::Ping, {});
    lock.unlock();
    caught_up.wait();
    return std::make_shared<Allocation>(window_, bytes, alignment);
  }
}

void Device::map(const Context &context, wire::Map region) {
  region.context = context.id;
  const Lock lock(mutex_);
  if (window_->is_shared())
    regions_[{context.id, region.address}] = region;
  if (Connection *connection = connection_of(context))
    connection->send(wire::Kind::Map, wire::bytes_of(region));
}

void Device::unmap(const Context &context, uint64_t address, uint64_t bytes, std::shared_ptr<const void> keep) {
  const Lock lock(mutex_);
  regions_.erase(regions_.lower_bound({context.id, address}), regions_.lower_bound({context.id, address + bytes}));
  code_options_.erase({context.id, address});
  if (Connection *connection = connection_of(context))
    connection->ask(wire::Kind::Unmap, wire::bytes_of(wire::Unmap{context.id, address, bytes}), {}, std::move(keep));
}

void Device::set_code_options(const Context &context, uint64_t address, const CodeOptions &options) {
  const Lock lock(mutex_);
  code_options_[{context.id, address}] = options;
}

// Launches

rvxTicket Device::try_launch(const Context &context, const rvxLaunchConfig &config) {
  const Lock lock(mutex_);
  Connection *connection = connection_of(context);
  if (!connection && context.connection)
    refuse_lost_context(context);
  if (!connection || !launches_.has_room())
    return 0;
  wire::Launch launch = launches_.add(config);
  launch.context = context.id;
  if (auto after = code_options_.upper_bound({context.id, config.function}); after != code_options_.begin())
    if (const auto &[place, options] = *--after;
        place.first == context.id && config.function - place.second < options.bytes) {
      launch.flags |= options.needs_every_hart ? uint64_t{wire::EveryHart} : 0;
      launch.emulator = options.emulator;
    }
  connection->send(wire::Kind::Launch, wire::bytes_of(launch),
                   {static_cast<const std::byte *>(config.arguments), config.argument_bytes});
  return launch.serial;
}

template <typename Condition>
bool Device::wait_for(Lock &lock, uint64_t timeout_ns, Condition condition) {
  if (condition() || timeout_ns == 0)
    return condition();
  for (const uint64_t start_ns = now_ns(); !condition();) {
    const uint64_t waited = now_ns() - start_ns;
    if (waited >= timeout_ns)
      return false;
    changed_.wait_for(lock, std::chrono::nanoseconds(std::min(timeout_ns - waited, longest_sleep)));
  }
  return true;
}

bool Device::wait_for_room(uint64_t timeout_ns) {
  Lock lock(mutex_);
  // Behind a command there is no waiting for a lost agent: the launch will be refused, with the reason.
  const auto needs_restart = [&] { return !is_up_ && window_->is_shared(); };
  if (!wait_for(lock, timeout_ns, [&] { return needs_restart() ? !is_starting_ : launches_.has_room(); }))
    return false;
  if (needs_restart() && timeout_ns == 0)
    return false;
  if (needs_restart())
    reconnect(lock);
  return true;
}

bool Device::wait(rvxTicket ticket, uint64_t timeout_ns) {
  Lock lock(mutex_);
  return wait_for(lock, timeout_ns, [&] { return !launches_.is_pending(ticket); });
}

std::optional<Launches::Ending> Device::ending(rvxTicket ticket, bool takes) {
  const Lock lock(mutex_);
  const Launches::Ending *found = launches_.find(ticket);
  const std::optional ending = found ? std::optional(*found) : std::nullopt;
  if (ending && takes)
    launches_.forget(ticket);
  return ending;
}

} // namespace rvx::kmd::agent
