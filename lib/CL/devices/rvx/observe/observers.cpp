#include "observe/observers.h"

namespace rvx::umd {

std::vector<std::unique_ptr<Observer>> make_observers() {
  std::vector<std::unique_ptr<Observer>> made;
  // The profiler is told of a launch's end before the verifier runs the kernel again, which adds to its counts.
  for (const auto make : {make_profiler, make_verifier, make_exporter, make_debugger_link, make_failure_counter})
    if (std::unique_ptr<Observer> observer = make())
      made.push_back(std::move(observer));
  return made;
}

} // namespace rvx::umd
