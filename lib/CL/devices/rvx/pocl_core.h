// PoCL's private headers, and the error type of the code that answers to them.
#pragma once

#include "rvx/support/result.h"

#include "pocl_cl.h"
#include "pocl_timing.h"
#include "pocl_util.h"

namespace rvx::umd {

struct ClError {
  cl_int code;
  std::string message;
};

template <typename T = void>
using ClResult = Result<T, ClError>;

inline tl::unexpected<ClError> cl_failure(cl_int code, std::string message) {
  return tl::make_unexpected(ClError{code, std::move(message)});
}

template <typename T>
tl::unexpected<ClError> pass_on(ClResult<T> &failed) {
  return tl::make_unexpected(std::move(failed.error()));
}

} // namespace rvx::umd
