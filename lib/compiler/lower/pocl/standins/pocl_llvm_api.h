#pragma once

#include "config.h"

#include <llvm/IR/Module.h>

inline const char *const PoclGVarBufferName = "_pocl_gvar_buffer";

/// The passes' settings, which we keep as module flags.
inline bool getModuleStringMetadata(const llvm::Module &module, const char *key, std::string &value) {
  const auto *text = llvm::dyn_cast_or_null<llvm::MDString>(module.getModuleFlag(key));
  if (text)
    value = text->getString();
  return text != nullptr;
}
