#include "rvx/description/description.h"
#include "spelling.h"

#include <charconv>
#include <cmath>

namespace rvx::description {

std::string size_text(uint64_t bytes) {
  const char *unit = " bytes";
  for (const char *larger : {" KiB", " MiB", " GiB", " TiB"}) {
    if (bytes == 0 || bytes % 1024 != 0)
      break;
    bytes /= 1024;
    unit = larger;
  }
  return std::to_string(bytes) + unit;
}

Result<uint64_t> parse_size(std::string_view text) {
  const auto not_a_size = [&] {
    return failure(quote(text) + " is not a size; write whole bytes, such as 65536, \"512M\" or \"4 GiB\"");
  };
  std::string spelling = lower_case(trimmed(text));
  std::erase(spelling, '_');
  const size_t unit_start = std::min(spelling.find_first_not_of("0123456789."), spelling.size());
  double number = 0;
  const auto [end, error] = std::from_chars(spelling.data(), spelling.data() + unit_start, number);
  if (error != std::errc() || end != spelling.data() + unit_start)
    return not_a_size();

  std::string_view unit = trimmed(std::string_view(spelling).substr(unit_start));
  int shift = 0;
  if (const size_t power = unit.empty() ? std::string_view::npos : std::string_view("kmgt").find(unit[0]);
      power != std::string_view::npos) {
    shift = 10 * static_cast<int>(power + 1);
    unit.remove_prefix(unit.substr(1).starts_with('i') ? 2 : 1);
  }
  const double bytes = std::ldexp(number, shift);
  if (!(unit.empty() || unit == "b" || unit == "bytes") || bytes >= 0x1p53 ||
      (shift == 0 && bytes != std::floor(bytes)))
    return not_a_size();
  return static_cast<uint64_t>(bytes);
}

} // namespace rvx::description
