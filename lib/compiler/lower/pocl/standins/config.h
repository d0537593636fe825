// PoCL's passes include its runtime's headers for a handful of names. The compiler's process has no PoCL runtime, so
// the headers in this folder take their place.
#pragma once

#include <llvm/Config/llvm-config.h>

#define LLVM_MAJOR LLVM_VERSION_MAJOR
#define LLVM_OPAQUE_POINTERS
#define MIN_LLVM_NEW_PASSMANAGER 16
#define POCL_EXPORT
