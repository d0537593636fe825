// A kernel's image, as rvx-c++ stores it in a program: an ImageHeader, its ImageArguments, then LLVM bitcode for
// riscv64 with one kernel. Programs outlive releases, so every version of this format stays readable.
#pragma once

#include <stdint.h>

namespace rvx::offload {

inline constexpr uint32_t image_magic = 0x4b585652; // "RVXK"
inline constexpr uint32_t image_version = 1;
inline constexpr const char *image_kernel_name = "closure";

struct ImageHeader {
  uint32_t magic = image_magic;
  uint32_t version = image_version;
  uint32_t argument_count = 0;
  uint32_t bitcode_bytes = 0;
  uint32_t exchange_bytes = 0;
};

/// Where the value of one of the kernel's arguments comes from.
struct ImageArgument {
  enum Kind : uint32_t {
    Value,   ///< these bytes of the closure
    Pointer, ///< the address in these bytes of the closure
    Buffer,  ///< a buffer with a copy of these bytes of the closure
    Local,   ///< the launch's local memory
    Shared,  ///< the address of the SharedState
  };
  Kind kind = Value;
  uint32_t offset = 0, bytes = 0;
};

inline constexpr uint32_t linked_image_version = 2;

/// What stands in an image's place if there is more to a kernel, and for the device functions that a file defines. The
/// host's linker fills in its pointers. It is followed by `import_count` pointers to the LinkedImages of the files that
/// define what it calls; one is null if no file does.
struct LinkedImage {
  uint32_t magic, version;
  const void *plain;     ///< an image of version 1; for a file's functions it has no kernel and no arguments
  const void *for_lanes; ///< null, or the same kernel with its work-items as the vector lanes of one thread
  uint64_t import_count;
};

/// What the host and all kernels have in common.
struct SharedState {
  char abort_message[1024];
  int32_t locks[1024];
};

} // namespace rvx::offload
