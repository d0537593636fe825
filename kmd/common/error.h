// Failures travel as exceptions inside the KMD. At each C boundary they become a status and this thread's last error.
#pragma once

#include "rvx/backend.h"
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

/// How often this thread has given rvxBackendFail a reason.
uint64_t errors_recorded();

/// Runs `body`, which returns a status or nothing, and lets no exception out.
template <typename Body>
rvxStatus status_of(Body body) {
  try {
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      return RVX_SUCCESS;
    } else {
      return body();
    }
  } catch (const Error &error) {
    return rvxBackendFail(error.status(), error.what());
  } catch (const std::bad_alloc &) {
    return rvxBackendFail(RVX_ERROR_SYSTEM, "the host is out of memory");
  } catch (const std::exception &error) {
    return rvxBackendFail(RVX_ERROR_SYSTEM, error.what());
  }
}

inline std::string hex(uint64_t value) {
  char digits[16];
  return "0x" + std::string(digits, std::to_chars(digits, digits + sizeof digits, value, 16).ptr);
}

} // namespace rvx::kmd
