#include "options.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>

namespace rvx::umd {
namespace {

std::string variable(const char *name) {
  const char *value = std::getenv(name);
  return value ? value : "";
}

template <typename T>
Result<> read_choice(T &value, const char *name, std::initializer_list<std::pair<std::string_view, T>> choices) {
  const std::string text = variable(name);
  if (text.empty())
    return {};
  std::string allowed;
  for (const auto &[word, meaning] : choices) {
    if (std::ranges::equal(text, word, [](unsigned char a, char b) { return std::tolower(a) == b; })) {
      value = meaning;
      return {};
    }
    allowed.append(allowed.empty() ? "" : ", ").append(word);
  }
  return failure(std::string(name) + " is '" + text + "'; it must be one of: " + allowed);
}

Result<> read_timeout(uint64_t &nanoseconds) {
  const std::string text = variable("RVX_TIMEOUT");
  if (text.empty())
    return {};
  double seconds = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), seconds);
  if (error != std::errc() || *end != '\0' || !(seconds >= 0 && seconds <= 1e9))
    return failure("RVX_TIMEOUT is '" + text + "'; it must be a number of seconds, such as 10 or 0.5, or 0 for none");
  nanoseconds = static_cast<uint64_t>(std::ceil(seconds * 1e9));
  return {};
}

Result<Options> parse_environment() {
  using compiler::VectorizeMode;
  Options read;
  read.profile_folder = variable("RVX_PROFILE");
  read.error_file = variable("RVX_ERROR_FILE");
  read.debug_folder = variable("RVX_DEBUG_FOLDER");
  read.exporting = {variable("RVX_EXPORT_FOLDER"), variable("RVX_EXPORT_KERNEL"),
                    std::max(std::strtoull(variable("RVX_EXPORT_LAUNCH").c_str(), nullptr, 10), 1ULL)};
  for (const Result<> &outcome : {
           read_choice(read.vectorize, "RVX_VECTORIZE",
                       {{"auto", VectorizeMode::Auto}, {"loop", VectorizeMode::Loop}, {"off", VectorizeMode::Off}}),
           read_choice(read.fusion, "RVX_FUSION",
                       {{"auto", FusionMode::Auto}, {"always", FusionMode::Always}, {"off", FusionMode::Off}}),
           read_choice(read.check, "RVX_CHECK", {{"0", false}, {"1", true}}),
           read_choice(read.verify, "RVX_VERIFY", {{"0", false}, {"1", true}}),
           read_choice(read.debug, "RVX_DEBUG", {{"0", false}, {"1", true}}),
           read_timeout(read.timeout_ns),
       })
    if (!outcome)
      return failure(outcome.error());
  // Both tools are after the kernels as they were written, and a check table would hold addresses that do not move.
  if (read.debug || !read.exporting.folder.empty())
    read.fusion = FusionMode::Off;
  read.check &= read.exporting.folder.empty();
  // A debugger would stop in the extra runs too.
  read.verify &= !read.debug;
  return read;
}

} // namespace

const Result<Options> &read_options() {
  // Never destroyed, like all of the driver's globals: queue threads may run while the process exits.
  static const auto &parsed = *new Result<Options>(parse_environment());
  return parsed;
}

} // namespace rvx::umd
