#pragma once

#include "words.h"

namespace rvx::tool {

/// Writes a page. Only a string literal is markup: all other text is escaped, so that none can be forgotten.
class Html {
public:
  template <size_t N>
  Html &operator<<(const char (&markup)[N]) {
    page_ += markup;
    return *this;
  }

  /// Safe in an element, and in an attribute between quotes.
  Html &operator<<(std::string_view text) {
    for (const char c : printable(text))
      if (c == '<' || c == '>' || c == '&' || c == '"' || c == '\'')
        page_ += "&#" + std::to_string(c) + ";";
      else
        page_ += c;
    return *this;
  }

  Html &operator<<(std::integral auto number) { return *this << std::to_string(number); }
  Html &operator<<(double number) { return *this << fixed(number, 1); }

  const std::string &page() const { return page_; }

private:
  std::string page_;
};

/// With a comma between the thousands.
inline std::string grouped(double value) {
  std::string digits = fixed(value, 0);
  for (size_t end = digits.size(); end > 3; end -= 3)
    digits.insert(end - 3, ",");
  return digits;
}

/// The index of the kernel's bound in `bound_names`, which chooses its colour.
inline size_t bound_index(const KernelCost &kernel) {
  return std::ranges::find(bound_names, kernel.bound()) - bound_names;
}

/// The kernels of one device under its roofs, as SVG. Nothing if none of them has cycles.
void write_roofline(Html &html, const Profile &profile, size_t device);

/// One compiled copy of a kernel: its source beside its assembly.
void write_listing(Html &html, const KernelCost &kernel, const Listing &listing);

} // namespace rvx::tool
