// Keeps the text that a module was compiled from, so that a profile can show it. The module gets only checksums: a
// program binary must not give its source away.
#pragma once

#include "rvx/compiler/types.h"

#include <llvm/IR/Module.h>
#include <map>

namespace rvx::compiler {

/// By a file's name in the debug information, then by the line's number. Each line still has its line end.
using LinesByFile = std::map<std::string, std::map<uint32_t, std::string>>;

/// Splits where Clang does: after "\n", "\r\n" or a lone "\r". Lines past the limit are left out.
std::vector<llvm::StringRef> lines_with_ends(llvm::StringRef text);

/// An empty entry for each file that the module's functions come from.
LinesByFile files_with_code(const llvm::Module &module);

/// Gives each of these files its checksum in the module's debug information, and returns the texts.
std::vector<SourceText> attach_checksums(llvm::Module &module, const LinesByFile &files);

} // namespace rvx::compiler
