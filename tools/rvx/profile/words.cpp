#include "words.h"

#include <algorithm>
#include <iomanip>
#include <span>
#include <sstream>

namespace rvx::tool {
namespace {

/// Whether the byte starts a character of UTF-8.
bool is_lead(char byte) { return (byte & 0xc0) != 0x80; }

size_t characters(std::string_view text) { return std::ranges::count_if(text, is_lead); }

/// Each of the units is a thousand times the one before it.
std::string in_largest_unit(double value, std::span<const std::string> units) {
  size_t unit = 0;
  for (; value >= 999.5 && unit + 1 < units.size(); ++unit)
    value /= 1000;
  return fixed(value, value >= 99.95 || value == 0 ? 0 : value >= 9.995 ? 1 : 2) + " " + units[unit];
}

} // namespace

std::string fixed(double value, int decimals) {
  std::ostringstream text;
  text << std::fixed << std::setprecision(decimals) << value;
  return text.str();
}

std::string scaled(double value, std::string_view unit) {
  std::vector<std::string> units{"", "k", "M", "G", "T"};
  for (std::string &prefix : units)
    prefix += unit;
  return in_largest_unit(value, units);
}

std::string duration(double ns) { return in_largest_unit(ns, std::vector<std::string>{"ns", "us", "ms", "s"}); }

std::string percent(double fraction) { return fixed(100 * fraction, 1) + "%"; }

std::string counted(uint64_t count, std::string_view noun) {
  return std::to_string(count) + " " + std::string(noun) + (count == 1 ? "" : noun.ends_with("ch") ? "es" : "s");
}

std::string printable(std::string_view text) {
  std::string safe;
  for (size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    // U+0080 to U+009F are control characters too.
    const bool is_wide_control = byte == 0xc2 && at + 1 < text.size() && (text[at + 1] & 0xe0) == 0x80;
    if (is_wide_control || (byte < ' ' && byte != '\t') || byte == 0x7f)
      safe += "\uFFFD";
    else
      safe += text[at];
    at += is_wide_control;
  }
  return safe;
}

std::string shortened(std::string_view text, size_t width) {
  if (characters(text) <= width)
    return std::string(text);
  const auto end = std::ranges::find_if(text, [&](char byte) { return is_lead(byte) && --width == 0; });
  return std::string(text.begin(), end) + "…";
}

std::string describe(const ModelledDevice &device) {
  std::string name = device.name;
  std::istringstream settings(device.settings);
  for (std::string setting; std::getline(settings, setting);)
    name += " --set " + setting;
  return name + ": " + counted(device.harts, "hart") + " of " + device.cpu + " at " + scaled(device.clock_hz, "Hz") +
         ", " + (device.vlen == 0 ? "no vector unit" : "VLEN " + std::to_string(device.vlen)) + ", memory at " +
         scaled(device.memory_bytes_per_second, "B/s");
}

std::string describe_misses(const KernelCost &kernel, const ModelledDevice &device) {
  std::string text;
  for (size_t level = 0; level < device.cache_levels; ++level)
    text += (level == 0 ? "L" : ", L") + std::to_string(level + 1) + " " +
            std::to_string(kernel.timing.cache_misses[level]);
  return text.empty() ? "no caches" : text;
}

void Table::add_column(std::string heading, Align align) {
  rows_.front().push_back(std::move(heading));
  alignments_.push_back(align);
}

void Table::add_row(std::vector<std::string> cells) {
  for (std::string &cell : cells)
    cell = printable(cell);
  rows_.push_back(std::move(cells));
}

std::string Table::text() const {
  // One long cell, such as a C++ type for a name, pushes only its own row out.
  constexpr size_t widest_column = 60;
  std::vector<size_t> widths(alignments_.size());
  for (const auto &row : rows_)
    for (size_t column = 0; column < row.size(); ++column)
      if (const size_t width = characters(row[column]); width <= widest_column)
        widths[column] = std::max(widths[column], width);
  std::string text;
  for (const auto &row : rows_) {
    std::string line;
    for (size_t column = 0; column < row.size(); ++column) {
      const std::string padding(widths[column] - std::min(widths[column], characters(row[column])), ' ');
      line += (alignments_[column] == Align::Left ? row[column] + padding : padding + row[column]) + "  ";
    }
    text += line.erase(line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

} // namespace rvx::tool
