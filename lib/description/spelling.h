#pragma once

#include <span>
#include <string>
#include <string_view>

namespace rvx::description {

std::string lower_case(std::string_view text);
std::string_view trimmed(std::string_view text);

/// `text` in quotes, shortened and without control characters, so that it fits a one-line message.
std::string quote(std::string_view text);

/// The choice that `word` most likely misspells, or nothing if none is close.
std::string_view closest(std::string_view word, std::span<const std::string_view> choices);

} // namespace rvx::description
