#include "host.h"

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <hwloc.h>
#include <memory>
#include <sched.h>

namespace rvx::kmd {

std::thread start_thread(const char *name, std::function<void()> body) {
  struct BlockedSignals {
    sigset_t before{};
    BlockedSignals() {
      sigset_t all;
      sigfillset(&all);
      pthread_sigmask(SIG_SETMASK, &all, &before);
    }
    ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }
  } const inherited_by_the_thread;
  return std::thread([name, body = std::move(body)] {
    pthread_setname_np(pthread_self(), name);
    body();
  });
}

void unbind_thread() {
  cpu_set_t all{};
  std::error_code error;
  for (std::filesystem::directory_iterator thread("/proc/self/task", error), end; thread != end;
       thread.increment(error))
    if (cpu_set_t own; sched_getaffinity(std::atoi(thread->path().filename().c_str()), sizeof own, &own) == 0)
      CPU_OR(&all, &all, &own);
  sched_setaffinity(0, sizeof all, &all);
}

unsigned host_cores() {
  int cores = 0;
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) == 0) {
    const std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)> owner(topology, hwloc_topology_destroy);
    // Looking for devices would call back into OpenCL, and the x86 component moves this thread from core to core.
    hwloc_topology_set_all_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
    hwloc_topology_set_type_filter(topology, HWLOC_OBJ_CORE, HWLOC_TYPE_FILTER_KEEP_ALL);
    hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM | HWLOC_TOPOLOGY_FLAG_RESTRICT_TO_CPUBINDING);
    if (hwloc_topology_load(topology) == 0)
      cores = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE);
  }
  return cores > 0 ? cores : std::max(1U, std::thread::hardware_concurrency());
}

const char *environment(const char *name) {
  const char *value = std::getenv(name);
  return value ? value : "";
}

} // namespace rvx::kmd
