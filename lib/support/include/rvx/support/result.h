#pragma once

#include <string>
#include <tl/expected.hpp>

namespace rvx {

/// A value, or the reason why there is none.
template <typename T = void, typename Error = std::string>
using Result = tl::expected<T, Error>;

inline tl::unexpected<std::string> failure(std::string reason) { return tl::make_unexpected(std::move(reason)); }

} // namespace rvx
