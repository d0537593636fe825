// Many programs ask only for a GPU, and without one they fall back to the host and say nothing. This names the cure.
#include "pocl/operations.h"
#include "rvx/support/log.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <dlfcn.h>
#include <execinfo.h>

namespace rvx::umd {
namespace {

/// ocl-icd counts the GPUs of each platform as it starts, to sort them, whatever the program is after. It passes on the
/// program's own question from one function, so more of its functions on the stack mean that it asks for itself.
bool loader_asks_for_itself() {
  constexpr size_t frames_searched = 12;
  std::array<void *, frames_searched> frames{};
  const int depth = backtrace(frames.data(), frames.size());
  return std::count_if(frames.begin(), frames.begin() + depth, [](const void *address) {
           Dl_info library{};
           return dladdr(address, &library) != 0 &&
                  std::string_view(library.dli_fname).find("libOpenCL.so") != std::string_view::npos;
         }) > 1;
}

std::atomic_flag is_needless;

} // namespace

void note_device_in_use() { is_needless.test_and_set(); }

} // namespace rvx::umd

/// PoCL calls this when a GPU was asked for, and there are rvx devices but none of a type that would do.
extern "C" __attribute__((visibility("default"))) void pocl_rvx_note_missing_gpu() {
  using namespace rvx::umd;
  if (!is_needless.test() && !loader_asks_for_itself() && !is_needless.test_and_set())
    RVX_LOG(Warning, "the program asked for a GPU, and the device is an accelerator; set RVX_DEVICE_TYPE=gpu to offer "
                     "it as a GPU");
}
