#include "rvx/kernel/builtin_kernels.h"

#include "rvx/support/files.h"
#include "rvx/support/layout.h"

#include <algorithm>

namespace rvx::kernel {
namespace {

constexpr BuiltinKernel table[] = {
    {"pocl.copy.i8", "copy_i8.cl"},
    {"pocl.add.i32", "add_i32.cl"},
    {"pocl.mul.i32", "mul_i32.cl"},
    {"pocl.abs.f32", "abs_f32.cl"},
    {"pocl.sgemm.local.f32", "sgemm_local_f32.cl"},
    {"rvx.sgemm.f32", "sgemm_f32.cl"},
    {"rvx.reduce_sum.f32", "reduce_sum_f32.cl"},
};

} // namespace

std::span<const BuiltinKernel> builtin_kernels() { return table; }

const BuiltinKernel *find_builtin_kernel(std::string_view name) {
  const auto *found = std::ranges::find(table, name, &BuiltinKernel::name);
  return found == std::end(table) ? nullptr : found;
}

Result<std::string> builtin_kernel_source(std::string_view name, bool use_rvv) {
  const BuiltinKernel *kernel = find_builtin_kernel(name);
  if (!kernel)
    return failure("there is no built-in kernel named " + std::string(name));
  return read_file(layout::share() / "builtin_kernels" / kernel->file).map([&](const std::string &text) {
    return (use_rvv ? "#define RVX_USE_RVV\n#line 1\n" : "") + text;
  });
}

} // namespace rvx::kernel
