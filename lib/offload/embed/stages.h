// The steps of embed_kernels.
#pragma once

#include "embed/embed.h"
#include "image.h"

#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

#include <map>

namespace rvx::offload {

inline constexpr llvm::StringLiteral image_marker = "__rvx_offload_image";

/// One kernel: a call of __rvx_offload_image, which rvx/offload/kernel.h explains.
struct Site {
  llvm::CallBase *call = nullptr;
  std::string closure;         ///< its type, for messages
  llvm::Type *shape = nullptr; ///< its layout
  llvm::Align alignment;
  llvm::Function *entry = nullptr; ///< `void (const Closure *, char *local_memory)`, in the device's module
};

/// By the closure's stable name.
using Sites = std::map<std::string, Site>;

// sites.cpp
Result<Sites> find_sites(llvm::Module &module);
/// An error unless the device's compile has each of the host's closures, laid out the same.
Result<> match_sites(const Sites &host, const Sites &device);

// simplify.cpp
/// Drops all that the entries do not reach, and inlines and folds enough to show what they really use.
void simplify(llvm::Module &module, llvm::ArrayRef<llvm::Function *> entries);
/// Runs passes that are named as `opt -passes` names them, and `infer-from-flat`, which takes address space 0 for
/// the generic one.
void run_passes(llvm::Module &module, llvm::StringRef passes);
llvm::SmallVector<llvm::CallBase *> calls_of(llvm::Module &module, llvm::StringRef function);

// library.cpp
/// Defines the C functions that the module calls and that the device has.
Result<> link_c_library(llvm::Module &module);

// lines.cpp
std::filesystem::path file_of(const llvm::DILocation &location);
void show_user_lines(llvm::Module &module, const Folders &libraries);

// refuse.cpp
/// Diagnostics for what the functions in the module use and the device does not have.
std::vector<std::string> find_host_uses(const llvm::Function &entry);

// kernel.cpp
/// Turns the module's one entry into an OpenCL kernel, and returns the image.
std::string make_image(llvm::Function &entry, uint64_t closure_bytes, llvm::Align closure_alignment);

/// The attribute of the functions that the device's C library declares.
inline constexpr llvm::StringLiteral builtin_attribute = "rvx-builtin";

// Functions that make_image removes.
inline constexpr llvm::StringLiteral shared_state_getter = "__rvx_offload_shared";
inline constexpr llvm::StringLiteral exchange_marker = "__rvx_offload_reserve_exchange";
inline constexpr llvm::StringLiteral size_question = "__rvx_offload_is_small";
inline constexpr llvm::StringLiteral lock_marker = "__rvx_offload_takes_locks";

} // namespace rvx::offload
