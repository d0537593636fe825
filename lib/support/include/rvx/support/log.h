// Messages on stderr, as many as the variable RVX_LOG asks for. Any thread may write one, and lines do not mix.
#pragma once

#include "rvx/support/options.h"

#include <atomic>
#include <sstream>

/// RVX_LOG(Info, "started ", name, " with ", harts, " harts") writes one line. The level is Error, Warning, Info or
/// Debug, and the rest is anything that a stream takes. While the level is off, the rest is not evaluated.
#define RVX_LOG(level, ...)                                                                                            \
  do {                                                                                                                 \
    if (::rvx::logging::is_on(::rvx::logging::Level::level))                                                           \
      ::rvx::logging::write(::rvx::logging::Level::level, __VA_ARGS__);                                                \
  } while (false)

namespace rvx::logging {

using Level = options::LogLevel;

/// Reads RVX_LOG again. That happens by itself before the first message, and in options::validate.
Level read_level();

namespace detail {
/// Above every level, so that the first message of any level gets past the quick test in `is_on`.
inline constexpr Level not_read_yet{static_cast<int>(Level::Debug) + 1};
inline std::atomic<Level> level_in_effect{not_read_yet};

void write_line(Level level, const std::string &message);
} // namespace detail

inline bool is_on(Level level) {
  const Level limit = detail::level_in_effect.load(std::memory_order_relaxed);
  return level <= limit && (limit != detail::not_read_yet || level <= read_level());
}

/// Writes whatever the level in effect is. Kept out of line, so that a message adds little code to a hot function.
template <typename... Parts>
[[gnu::cold, gnu::noinline]] void write(Level level, const Parts &...parts) {
  std::ostringstream message;
  message.imbue(std::locale::classic()); // the application's locale might group digits
  (message << ... << parts);
  detail::write_line(level, message.str());
}

} // namespace rvx::logging
