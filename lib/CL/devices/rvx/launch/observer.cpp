#include "launch/observer.h"

namespace rvx::umd {

void install_observers(std::vector<std::unique_ptr<Observer>> observers) {
  // Never destroyed, like all of the driver's globals: queue threads may run while the process exits.
  static const auto &kept = *new std::vector(std::move(observers));
  detail::installed_observers = kept;
}

} // namespace rvx::umd
