#include "rvx/kernel/printf_format.h"

#include <algorithm>

namespace rvx::kernel {
namespace {

bool take(std::string_view &rest, std::string_view prefix) {
  if (!rest.starts_with(prefix))
    return false;
  rest.remove_prefix(prefix.size());
  return true;
}

/// The next character if it is one of `choices`, else 0.
char take_one_of(std::string_view &rest, std::string_view choices) {
  if (rest.empty() || choices.find(rest.front()) == std::string_view::npos)
    return 0;
  const char taken = rest.front();
  rest.remove_prefix(1);
  return taken;
}

int take_number(std::string_view &rest) {
  int number = 0;
  while (const char digit = take_one_of(rest, "0123456789"))
    number = std::min(number * 10 + (digit - '0'), max_field_width);
  return number;
}

unsigned take_length_modifier(std::string_view &rest) {
  if (take(rest, "hh"))
    return 1;
  if (take(rest, "hl"))
    return 4;
  if (take(rest, "h"))
    return 2;
  // OpenCL C has only l, but code that comes from C uses the others.
  return take(rest, "ll") || take_one_of(rest, "lzjt") ? 8 : 0;
}

/// `format` starts with a percent sign.
FormatPiece parse_specification(std::string_view format) {
  FormatPiece piece;
  std::string_view rest = format.substr(1);
  while (const char flag = take_one_of(rest, "-+ #0"))
    if (piece.flags.find(flag) == std::string::npos)
      piece.flags += flag;
  piece.width_is_argument = take(rest, "*");
  piece.width = take_number(rest);
  if (take(rest, ".")) {
    piece.precision_is_argument = take(rest, "*");
    piece.precision = take_number(rest);
  }
  if (take(rest, "v"))
    piece.lanes = take_number(rest);
  piece.element_bytes = take_length_modifier(rest);
  piece.conversion = take_one_of(rest, "diouxXfFeEgGaAcsp");
  piece.text = format.substr(0, format.size() - rest.size());
  return piece.conversion ? piece : FormatPiece{.text = piece.text};
}

} // namespace

std::vector<FormatPiece> parse_format(std::string_view format) {
  std::vector<FormatPiece> pieces;
  while (!format.empty()) {
    if (take(format, "%%")) {
      pieces.push_back({.text = "%"});
      continue;
    }
    pieces.push_back(format.front() == '%' ? parse_specification(format)
                                           : FormatPiece{.text = format.substr(0, format.find('%'))});
    format.remove_prefix(pieces.back().text.size());
  }
  return pieces;
}

} // namespace rvx::kernel
