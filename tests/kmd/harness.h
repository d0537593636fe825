// The KMD's API as the tests and the benchmark use it. A call that should not fail throws if it does.
#pragma once

#include "rvx/kmd.h"
#include "rvx/support/files.h"
#include "rvx/support/layout.h"

#include <array>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <unistd.h>
#include <vector>

namespace harness {

inline constexpr uint64_t page = 4096, mib = 1 << 20, millisecond = 1000000, patience = 120000 * millisecond;

inline void check(rvxStatus status) {
  if (status != RVX_SUCCESS)
    throw std::runtime_error("status " + std::to_string(status) + ": " + rvxGetLastError());
}

inline rvxDevice device(int ordinal = 0) {
  rvxDevice found = nullptr;
  check(rvxGetDevice(&found, ordinal));
  return found;
}

inline uint64_t attribute(rvxDeviceAttribute which, rvxDevice of = device()) {
  uint64_t value = 0;
  check(rvxDeviceGetAttribute(&value, which, of));
  return value;
}

inline std::string text(rvxDeviceString which) {
  const char *value = nullptr;
  check(rvxDeviceGetString(&value, which, device()));
  return value;
}

inline uint64_t harts() { return attribute(RVX_ATTRIBUTE_CLUSTERS) * attribute(RVX_ATTRIBUTE_CORES_PER_CLUSTER); }

inline size_t free_bytes() {
  size_t bytes = 0;
  check(rvxMemGetInfo(&bytes, nullptr, device()));
  return bytes;
}

inline std::string read_module(const std::string &name) {
  const auto bytes = rvx::read_file(rvx::layout::share() / "kmd-suite" / (name + ".so"));
  if (!bytes)
    throw std::runtime_error(bytes.error());
  return *bytes;
}

using Words = std::vector<uint64_t>;

struct Launch {
  const char *kernel;
  Words words;
  std::array<uint64_t, 3> groups{1, 1, 1};
  uint64_t timeout_ns = 0;
  rvxTicket after = 0;
  rvxHartTime *hart_times = nullptr;
};

struct Ending : rvxLaunchResult {
  rvxStatus status;
};

/// A context with one of the test modules in it.
class Session {
public:
  explicit Session(const std::string &module_name = "kernels", int ordinal = 0) : device(harness::device(ordinal)) {
    check(rvxContextCreate(&context, device));
    load(module_name);
  }
  Session(const Session &) = delete;
  ~Session() { rvxContextDestroy(context); }

  void load(const std::string &module_name) {
    const std::string elf = read_module(module_name);
    check(rvxModuleLoad(&module, elf.data(), elf.size(), context));
  }

  rvxAddress symbol(const char *name) const {
    rvxAddress address = 0;
    check(rvxModuleGetSymbol(&address, name, module));
    return address;
  }

  rvxAddress allocate(size_t bytes = page, unsigned flags = 0) const {
    rvxAddress address = 0;
    check(rvxMemAlloc(&address, bytes, flags, context));
    return address;
  }

  Words read(rvxAddress address, size_t count) const {
    Words words(count);
    check(rvxMemcpyDtoH(words.data(), address, count * sizeof(uint64_t), context));
    return words;
  }
  uint64_t read(rvxAddress address) const { return read(address, 1)[0]; }
  void write(rvxAddress address, uint64_t word) const { check(rvxMemcpyHtoD(address, &word, sizeof word, context)); }

  rvxLaunchConfig config(const Launch &launch) const {
    return {.function = symbol(launch.kernel),
            .work_dim = 3,
            .num_groups = {launch.groups[0], launch.groups[1], launch.groups[2]},
            .local_size = {1, 1, 1},
            .arguments = launch.words.data(),
            .argument_bytes = launch.words.size() * sizeof(uint64_t),
            .timeout_ns = launch.timeout_ns,
            .after = launch.after,
            .hart_times = launch.hart_times};
  }

  rvxTicket start(const rvxLaunchConfig &config) const {
    rvxTicket ticket = 0;
    check(rvxLaunch(&ticket, &config, context));
    return ticket;
  }
  rvxTicket start(const Launch &launch) const { return start(config(launch)); }

  Ending wait(rvxTicket ticket) const {
    Ending ending{};
    ending.status = rvxLaunchWait(&ending, ticket, patience, device);
    return ending;
  }

  Ending attempt(const Launch &launch) const { return wait(start(launch)); }

  Ending run(const Launch &launch) const {
    const Ending ending = attempt(launch);
    check(ending.status);
    return ending;
  }

  /// Starts `hold` or a kernel like it, whose first word is its flag, and returns once it runs.
  rvxTicket start_holding(const Launch &launch) const {
    const rvxTicket ticket = start(launch);
    while (read(launch.words[0] + 8) == 0 && rvxLaunchAwait(ticket, millisecond, device) == RVX_ERROR_NOT_READY)
      continue;
    return ticket;
  }

  rvxDevice device;
  rvxContext context = nullptr;
  rvxModule module = nullptr;
};

} // namespace harness
