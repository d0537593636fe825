#pragma once

#include "frontend/frontend.h"

namespace rvx::compiler {

/// Adds the models of the device's own instructions to a kernel that is ready for the code generator, if it could have
/// such an instruction. Gives the stack that the emulator takes besides the frames of its C functions.
Outcome<uint64_t> add_emulator(Session &session, llvm::Module &kernel);

} // namespace rvx::compiler
