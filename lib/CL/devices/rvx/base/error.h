// How the driver's functions fail: with the code that the application gets, and a message that names the cause.
#pragma once

#include "rvx/kmd.h"
#include "rvx/support/result.h"

#include <CL/cl.h>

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

/// The error of `failed`, for a function that returns another type.
template <typename T>
tl::unexpected<ClError> pass_on(ClResult<T> &failed) {
  return tl::make_unexpected(std::move(failed.error()));
}

/// For a KMD call that has just failed on this thread.
inline tl::unexpected<ClError> kmd_failure(rvxStatus status) {
  return cl_failure(status == RVX_ERROR_OUT_OF_MEMORY ? CL_MEM_OBJECT_ALLOCATION_FAILURE : CL_OUT_OF_RESOURCES,
                    rvxGetLastError());
}

} // namespace rvx::umd
