#pragma once

#include "rvx/support/text.h"

#include <span>

namespace rvx::description {

/// The choice that `word` most likely misspells, or nothing if none is close.
std::string_view closest(std::string_view word, std::span<const std::string_view> choices);

/// The one choice from which `word` differs by no more than a slip of the hand, or nothing. Words that are merely alike
/// often mean different things, as DLEN and VLEN do.
std::string_view misspelt(std::string_view word, std::span<const std::string_view> choices);

/// What to write in the place of an unknown key. Empty unless it is clear which of `keys` was meant.
std::string cure_for_key(std::string_view key, std::span<const std::string_view> keys);

} // namespace rvx::description
