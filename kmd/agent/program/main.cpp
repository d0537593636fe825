// rvx-agent: makes a RISC-V Linux machine a device. It takes the firmware's role, with a thread for each hart.
#include "launcher.h"
#include "machine.h"
#include "stream.h"
#include "traps.h"

#include <algorithm>
#include <cstdio>
#include <unistd.h>

namespace rvx::agent {
namespace {

constexpr const char *usage = R"(usage: rvx-agent

Runs the kernels of pocl-rvx on this machine. pocl-rvx starts it, directly or through a command such as
`ssh board rvx-agent`, and talks to it on its standard input and output. It opens no socket.
Started by hand, it prints what it has detected, and ends.
)";

template <typename T>
T take(wire::Bytes &message) {
  T value;
  if (!wire::take(message, value))
    quit("a message is too short");
  return value;
}

wire::Configure receive_configuration() {
  std::vector<std::byte> body;
  if (receive(body) != wire::Kind::Configure)
    quit("the first message is not a configuration");
  wire::Bytes message = body;
  const auto configuration = take<wire::Configure>(message);
  if (configuration.harts == 0 || configuration.harts > RVX_MAX_HARTS || configuration.cores_per_cluster == 0 ||
      configuration.csr_count > RVX_MAX_CSRS)
    quit("the configuration is invalid");
  return configuration;
}

void serve(wire::Kind kind, wire::Bytes message, Memory &memory, Launcher &launcher) {
  switch (kind) {
  case wire::Kind::Map:
    return memory.map(take<wire::Map>(message));
  case wire::Kind::Unmap:
    memory.unmap(take<wire::Unmap>(message));
    return send(wire::Kind::Answer);
  case wire::Kind::Discard:
    return memory.discard(take<wire::Range>(message));
  case wire::Kind::Write: {
    const auto range = take<wire::Range>(message);
    return memory.write(range.offset, message);
  }
  case wire::Kind::Read: {
    const auto range = take<wire::Range>(message);
    if (range.bytes > wire::most_copy_bytes)
      quit("a message asks for too many bytes");
    std::vector<std::byte> bytes(range.bytes);
    memory.read(range.offset, bytes);
    return send(wire::Kind::Answer, bytes);
  }
  case wire::Kind::Move:
    return memory.move(take<wire::Move>(message));
  case wire::Kind::Launch: {
    const auto launch = take<wire::Launch>(message);
    if (message.size() > RVX_MAX_ARGUMENT_BYTES ||
        launch.num_groups[0] * launch.num_groups[1] * launch.num_groups[2] == 0)
      quit("a launch is invalid");
    return launcher.submit(launch, message);
  }
  case wire::Kind::Ping:
    return send(wire::Kind::Answer);
  default:
    quit("a message has the unknown kind " + std::to_string(static_cast<uint32_t>(kind)));
  }
}

[[noreturn]] void be_device() {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  const wire::Configure configuration = receive_configuration();
  if (configuration.cycle_source == wire::CycleSource::Csr)
    may_read_cycle_csr();
  install_trap_handlers();

  Device device(configuration);
  Launcher launcher(device);
  wire::Ready ready{.misa = misa(), .vlen = vlen(), .timer_hz = measure_timer_hz(), .now_ns = now_ns()};
  launcher.why_no_cycles().copy(ready.why_no_cycles, sizeof ready.why_no_cycles - 1);
  send(wire::Kind::Answer, wire::bytes_of(ready));
  for (std::vector<std::byte> body;;) {
    const wire::Kind kind = receive(body);
    serve(kind, body, device.memory, launcher);
  }
}

} // namespace
} // namespace rvx::agent

int main(int count, char **arguments) {
  using namespace rvx;
  if (count > 1) {
    const bool is_asked = std::string_view(arguments[1]) == "--help";
    std::fputs(agent::usage, is_asked ? stdout : stderr);
    return is_asked ? 0 : 2;
  }
  const std::string greeting = std::string(wire::greeting) + std::to_string(wire::version) + "\n" +
                               agent::describe_machine() + std::string(wire::greeting_end);
  std::fputs(greeting.c_str(), stdout);
  std::fflush(stdout);
  if (!isatty(STDIN_FILENO))
    agent::be_device();
}
