#pragma once

#include "wire/messages.h"

namespace rvx::compiler {

/// Does what `request` asks, in this process. For a kernel, `extracted` gets the IR that the work-group stage is given.
Reply execute(const Request &request, std::string *extracted = nullptr);

/// `rvx-compiler FILE KERNEL FOLDER ...`, for those who work on the compiler. Returns the exit status.
int run_by_hand(std::span<char *> arguments);

} // namespace rvx::compiler
