// Numbers with units, as users type them: in any letter case, and with or without a space.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace rvx::description {

/// "1.6 GHz", "1600M" or "1600000000".
std::optional<double> parse_hertz(std::string_view text);

/// "128" or "128 bits".
std::optional<double> parse_bits(std::string_view text);

/// "20 cycles", "12.5 ns" or "0.1 us", in cycles of this clock. A bare number counts only if `may_be_bare`.
std::optional<double> parse_cycles(std::string_view text, double clock_hz, bool may_be_bare);

/// "16 bytes/cycle", "10.6 GB/s" or "8 GiB/s", in bytes for each cycle of this clock. As on data sheets, a GB/s is 10^9
/// bytes in a second. A bare number counts only if `may_be_bare`.
std::optional<double> parse_bytes_per_cycle(std::string_view text, double clock_hz, bool may_be_bare);

} // namespace rvx::description
