#include "backend/core_affinity.h"

#include "rvx/support/files.h"

#include <cstdlib>
#include <utility>

namespace rvx::kmd {

CoreAffinity::CoreAffinity(int process, std::string_view thread_name) {
  std::error_code error;
  std::filesystem::directory_iterator thread("/proc/" + std::to_string(process) + "/task", error), end;
  for (; thread != end && thread_ == 0; thread.increment(error))
    if (read_file(thread->path() / "comm").value_or("").starts_with(thread_name))
      thread_ = std::atoi(thread->path().filename().c_str());
  if (sched_getaffinity(thread_, sizeof allowed_, &allowed_) != 0 || CPU_COUNT(&allowed_) < 2)
    thread_ = 0;
}

void CoreAffinity::avoid(int core) {
  if (thread_ == 0 || std::exchange(avoided_, core) == core)
    return;
  cpu_set_t cores = allowed_;
  if (core >= 0)
    CPU_CLR(core, &cores);
  sched_setaffinity(thread_, sizeof cores, &cores);
}

} // namespace rvx::kmd
