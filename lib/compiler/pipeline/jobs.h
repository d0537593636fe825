// What the client can ask for, each made of the stages in pipeline.cpp.
#pragma once

#include "wire/messages.h"

namespace rvx::compiler {

/// Does what `request` asks, in this process.
Reply execute(const Request &request);

} // namespace rvx::compiler
