// Text as users type it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rvx {

/// Changes ASCII letters only, whatever the locale is.
std::string lower_case(std::string_view text);

/// Without the spaces, tabs and line ends around it.
std::string_view trimmed(std::string_view text);

/// The trimmed items between the commas, without empty ones.
std::vector<std::string_view> split_list(std::string_view list);

/// `text` in quotes, shortened and without control characters, so that it fits a one-line message.
std::string quote(std::string_view text);

} // namespace rvx
