#pragma once

#include "command_line.h"

#include <llvm/Support/Program.h>

namespace rvx::driver {

/// A program that runs beside this one. It is ended unless somebody has waited for it.
class Child {
public:
  enum class Errors { Shown, Hidden };

  Child(std::string program, const Arguments &arguments, Errors errors);
  Child(const Child &) = delete;
  Child &operator=(const Child &) = delete;
  ~Child();

  /// Call it once. The error's text is empty if the program exited by itself, since it has then given its own reasons.
  Result<> wait();

private:
  std::string program_, problem_;
  llvm::sys::ProcessInfo process_;
};

} // namespace rvx::driver
