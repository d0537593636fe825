#include "launch/observer.h"

namespace rvx::umd {
namespace {

std::span<const std::unique_ptr<Observer>> installed;

} // namespace

void install_observers(std::vector<std::unique_ptr<Observer>> observers) {
  // Never destroyed, like all of the driver's globals: queue threads may run while the process exits.
  static const auto &kept = *new std::vector(std::move(observers));
  installed = kept;
}

std::span<const std::unique_ptr<Observer>> observers() { return installed; }

} // namespace rvx::umd
