#include "error.h"

#include <algorithm>
#include <cstring>

namespace {

// Plain data, so that it is still there while a thread's or the process's destructors run.
thread_local struct {
  char line[1024];
  uint64_t count;
} last_error;

} // namespace

const char *rvxGetLastError(void) { return last_error.line; }

rvxStatus rvxBackendFail(rvxStatus status, const char *reason) {
  const size_t length = reason ? strnlen(reason, sizeof last_error.line - 1) : 0;
  std::replace_copy(reason, reason + length, last_error.line, '\n', ' ')[0] = '\0';
  last_error.count += length != 0;
  return status;
}

uint64_t rvx::kmd::errors_recorded() { return ::last_error.count; }
