// The kernels of clCreateProgramWithBuiltInKernels. They are OpenCL C, and are compiled like any other program.
#pragma once

#include "rvx/support/result.h"

#include <span>
#include <string_view>

namespace rvx::kernel {

struct BuiltinKernel {
  std::string_view name; ///< as applications ask for it. The kernel function has underscores for its dots.
  std::string_view file; ///< in share/pocl-rvx/builtin_kernels
};

std::span<const BuiltinKernel> builtin_kernels();

/// Null if there is none of that name.
const BuiltinKernel *find_builtin_kernel(std::string_view name);

/// A kernel's source, which needs no build options. The sources of different kernels may be joined into one program.
/// With `use_rvv` it holds vector code, and builds only where single-precision vectors are present and turned on.
Result<std::string> builtin_kernel_source(std::string_view name, bool use_rvv);

} // namespace rvx::kernel
