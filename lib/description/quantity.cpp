#include "quantity.h"

#include "rvx/support/text.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <initializer_list>

namespace rvx::description {
namespace {

struct Quantity {
  double number = 0;
  std::string unit; ///< in lower case and without spaces

  bool is(std::initializer_list<std::string_view> spellings) const { return std::ranges::count(spellings, unit) != 0; }

  /// Moves a prefix such as the G of GHz, or the Gi of GiB, from the unit into the number.
  void apply_prefix() {
    const size_t power = unit.empty() ? std::string_view::npos : std::string_view("kmgt").find(unit[0]);
    if (power == std::string_view::npos)
      return;
    const bool is_binary = unit.substr(1).starts_with('i');
    number *= std::pow(is_binary ? 1024 : 1000, power + 1);
    unit.erase(0, is_binary ? 2 : 1);
  }
};

std::optional<Quantity> split(std::string_view text) {
  std::string spelling = lower_case(trimmed(text));
  std::erase(spelling, '_');
  Quantity quantity;
  const auto [end, error] = std::from_chars(spelling.data(), spelling.data() + spelling.size(), quantity.number);
  if (error != std::errc() || !std::isfinite(quantity.number))
    return {};
  quantity.unit = end;
  std::erase_if(quantity.unit, [](char letter) { return letter == ' ' || letter == '\t'; });
  // Text that is pasted from a data sheet often has a no-break space here.
  if (const std::string_view no_break_space = "\u00a0"; quantity.unit.starts_with(no_break_space))
    quantity.unit.erase(0, no_break_space.size());
  return quantity;
}

} // namespace

std::optional<double> parse_hertz(std::string_view text) {
  auto quantity = split(text);
  if (!quantity)
    return {};
  quantity->apply_prefix();
  return quantity->is({"", "hz"}) ? std::optional(quantity->number) : std::nullopt;
}

std::optional<double> parse_bits(std::string_view text) {
  const auto quantity = split(text);
  return quantity && quantity->is({"", "bit", "bits", "-bit"}) ? std::optional(quantity->number) : std::nullopt;
}

std::optional<double> parse_cycles(std::string_view text, double clock_hz, bool may_be_bare) {
  const auto quantity = split(text);
  if (!quantity)
    return {};
  if (quantity->is({"cycle", "cycles"}) || (may_be_bare && quantity->unit.empty()))
    return quantity->number;
  if (quantity->is({"ns"}))
    return quantity->number * clock_hz / 1e9;
  if (quantity->is({"us", "\u00b5s", "\u03bcs"}))
    return quantity->number * clock_hz / 1e6;
  return {};
}

std::optional<double> parse_bytes_per_cycle(std::string_view text, double clock_hz, bool may_be_bare) {
  auto quantity = split(text);
  if (!quantity)
    return {};
  if (may_be_bare && quantity->unit.empty())
    return quantity->number;
  quantity->apply_prefix();
  if (quantity->is({"b/cycle", "byte/cycle", "bytes/cycle", "bytespercycle"}))
    return quantity->number;
  if (quantity->is({"b/s", "b/sec", "byte/s", "bytes/s"}))
    return quantity->number / clock_hz;
  return {};
}

} // namespace rvx::description
