#pragma once

#include "launch/launch.h"

namespace rvx::umd {

/// What is true of the arguments of `launch` and is worth compiling its kernel for. `context` has its SVM.
compiler::ArgumentFacts facts_of(const Launch &launch, const Context &context);

/// For the log: each fact after a comma.
std::string describe_facts(const compiler::ArgumentFacts &facts, const compiler::KernelInfo &kernel);

} // namespace rvx::umd
