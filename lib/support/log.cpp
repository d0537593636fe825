#include "rvx/support/log.h"

#include <cstdio>

namespace rvx::logging {

Level read_level() {
  // A wrong value is reported by options::validate, as for any other variable.
  const Level level = options::log_level.read().value_or(Level::Warning);
  detail::level_in_effect.store(level, std::memory_order_relaxed);
  return level;
}

void detail::write_line(Level level, const std::string &message) {
  const char *label = level == Level::Debug ? "debug: " : level == Level::Info ? "info: " : "";
  const std::string line = std::string("pocl-rvx: ") + label + message + "\n";
  // One call, since stdio locks the stream for the length of a call.
  std::fwrite(line.data(), 1, line.size(), stderr);
}

} // namespace rvx::logging
