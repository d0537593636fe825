#pragma once

#include "rvx/support/text.h"

#include <span>

namespace rvx::description {

/// The choice that `word` most likely misspells, or nothing if none is close.
std::string_view closest(std::string_view word, std::span<const std::string_view> choices);

} // namespace rvx::description
