#include "backend/hart_placement.h"

#include "rvx/support/files.h"

#include <algorithm>
#include <cstdlib>
#include <sched.h>

namespace rvx::kmd {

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
  const size_t hands = std::clamp<size_t>(threads_.size(), 2, cores_.size());
  const size_t callers_place = std::ranges::find(cores_, callers_core) - cores_.begin();
  deal(hands, (callers_place + 1) % hands);
}

void HartPlacement::release() { deal(1, 0); }

void HartPlacement::deal(size_t hands, size_t leaders_hand) {
  if (hands == hands_ && leaders_hand == leaders_hand_)
    return;
  hands_ = hands;
  leaders_hand_ = leaders_hand;
  for (size_t hart = 0; hart < threads_.size(); ++hart) {
    cpu_set_t hand{};
    for (size_t place = (leaders_hand + hart) % hands; place < cores_.size(); place += hands)
      CPU_SET(cores_[place], &hand);
    if (threads_[hart] != 0)
      sched_setaffinity(threads_[hart], sizeof hand, &hand);
  }
}

} // namespace rvx::kmd
