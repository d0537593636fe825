#include "transport/hart_placement.h"

#include "rvx/support/files.h"

#include <algorithm>
#include <cstdlib>
#include <sched.h>

namespace rvx::kmd::ring {

HartPlacement::HartPlacement(int qemu, unsigned harts) : threads_(harts) {
  constexpr std::string_view prefix = "CPU "; // as in "CPU 3/TCG"
  std::error_code error;
  std::filesystem::directory_iterator thread("/proc/" + std::to_string(qemu) + "/task", error), end;
  for (; thread != end; thread.increment(error))
    if (const std::string name = read_file(thread->path() / "comm").value_or(""); name.starts_with(prefix))
      if (const size_t hart = std::strtoul(name.c_str() + prefix.size(), nullptr, 10); hart < harts)
        threads_[hart] = std::atoi(thread->path().filename().c_str());

  cpu_set_t allowed{};
  sched_getaffinity(qemu, sizeof allowed, &allowed);
  for (int core = 0; core < CPU_SETSIZE; ++core)
    if (CPU_ISSET(core, &allowed))
      cores_.push_back(core);
}

void HartPlacement::spread(int callers_core) {
  if (cores_.size() < 2)
    return;
  const size_t sets = std::clamp<size_t>(threads_.size(), 2, cores_.size());
  const size_t callers_index = std::ranges::find(cores_, callers_core) - cores_.begin();
  assign(sets, (callers_index + 1) % sets);
}

void HartPlacement::release() { assign(1, 0); }

void HartPlacement::assign(size_t sets, size_t first_set) {
  if (sets == sets_ && first_set == first_set_)
    return;
  sets_ = sets;
  first_set_ = first_set;
  for (size_t hart = 0; hart < threads_.size(); ++hart) {
    cpu_set_t set{};
    for (size_t index = (first_set + hart) % sets; index < cores_.size(); index += sets)
      CPU_SET(cores_[index], &set);
    if (threads_[hart] != 0)
      sched_setaffinity(threads_[hart], sizeof set, &set);
  }
}

} // namespace rvx::kmd::ring
