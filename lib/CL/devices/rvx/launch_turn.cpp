#include "launch_turn.h"

#include <deque>
#include <mutex>

namespace rvx::umd {
namespace {

struct Lines {
  std::mutex mutex;
  /// The first of each line has the turn.
  std::map<const Device *, std::deque<std::function<void()>>> of_device;
};

Lines &lines() {
  static Lines &only = *new Lines;
  return only;
}

} // namespace

bool LaunchTurn::request(const Device &device, std::function<void()> begin) {
  const std::lock_guard lock(lines().mutex);
  auto &line = lines().of_device[&device];
  line.push_back(line.empty() ? nullptr : std::move(begin));
  device_ = &device;
  return line.size() == 1;
}

LaunchTurn::~LaunchTurn() {
  if (!device_)
    return;
  std::unique_lock lock(lines().mutex);
  auto &line = lines().of_device[device_];
  line.pop_front();
  const std::function<void()> begin_next = line.empty() ? nullptr : std::exchange(line.front(), nullptr);
  lock.unlock();
  if (begin_next)
    begin_next();
}

} // namespace rvx::umd
