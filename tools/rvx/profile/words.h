// Figures and users' text as people read them, in a terminal or on a page.
#pragma once

#include "profile.h"

namespace rvx::tool {

std::string fixed(double value, int decimals);
/// With three significant digits and a prefix: "1.60 GHz".
std::string scaled(double value, std::string_view unit);
/// "12.3 us".
std::string duration(double ns);
/// "12.3%".
std::string percent(double fraction);
/// "1 hart", "2 harts".
std::string counted(uint64_t count, std::string_view noun);

/// With U+FFFD for each control character but the tab, so that the text cannot command a terminal.
std::string printable(std::string_view text);
/// At most `width` characters of UTF-8. An ellipsis is the last if some were cut.
std::string shortened(std::string_view text, size_t width);

/// "rvx x60: 8 harts of spacemit-x60 at 1.60 GHz, VLEN 256, ..."
std::string describe(const ModelledDevice &device);
/// "L1 130, L2 128"; "no caches".
std::string describe_misses(const KernelCost &kernel, const ModelledDevice &device);

/// Columns that are as wide as their cells.
class Table {
public:
  enum class Align { Left, Right };

  void add_column(std::string heading, Align align = Align::Right);
  /// It may be shorter than the headings.
  void add_row(std::vector<std::string> cells);
  std::string text() const;

private:
  std::vector<Align> alignments_;
  std::vector<std::vector<std::string>> rows_{1};
};

} // namespace rvx::tool
