// Failures travel as exceptions inside the KMD, and become a status and a message at its edge.
#pragma once

#include "rvx/kmd.h"
#include "rvx/support/files.h"

#include <charconv>
#include <stdexcept>

namespace rvx::kmd {

class Error : public std::runtime_error {
public:
  Error(rvxStatus status, const std::string &message) : std::runtime_error(message), status_(status) {}
  rvxStatus status() const { return status_; }

private:
  rvxStatus status_;
};

/// Throws `what` with the text for errno.
[[noreturn]] inline void throw_errno(const std::string &what, rvxStatus status = RVX_ERROR_SYSTEM) {
  const std::string reason = last_error();
  throw Error(status, what + ": " + reason);
}

inline std::string hex(uint64_t value) {
  char digits[16];
  return "0x" + std::string(digits, std::to_chars(digits, digits + sizeof digits, value, 16).ptr);
}

} // namespace rvx::kmd
