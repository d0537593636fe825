// Carries each source file's checksum past the line table. LLVM writes checksums there only if every file has one, and
// takes two files of one name for one, although each unit of a linked program is called `program.cl`.
#pragma once

#include "rvx/compiler/types.h"

#include <llvm/IR/Module.h>
#include <map>

namespace rvx::compiler {

/// By the path that the line table will have.
using FileChecksums = std::map<std::string, std::string>;

/// Before code generation: takes the checksums out of the module, and moves a file whose name is taken into a folder
/// that is named after its checksum.
FileChecksums distinguish_files(llvm::Module &module);

/// After the line table was read: fills in `code.checksums`, and gives the moved files their own names again.
void identify_files(KernelCode &code, const FileChecksums &checksums);

} // namespace rvx::compiler
