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
void simplify(llvm::Module &module, llvm::ArrayRef<llvm::GlobalValue *> entries);
/// Only the first of those steps, which is cheap, and the removal of what handles exceptions.
void keep_reached(llvm::Module &module, llvm::ArrayRef<llvm::GlobalValue *> entries);
/// Replaces the calls of one of device.h's constants, and drops the code that this leaves unreachable.
void answer(llvm::Module &module, llvm::StringRef question, bool value);
/// Runs passes that are named as `opt -passes` names them, and `infer-from-flat`, which takes address space 0 for
/// the generic one.
void run_passes(llvm::Module &module, llvm::StringRef passes);
llvm::SmallVector<llvm::CallBase *> calls_of(llvm::Module &module, llvm::StringRef function);

// inline.cpp
/// Inlines the calls that `simplify` has left in a kernel, up to a budget, but not those of recursive functions.
void inline_into(llvm::Function &entry);

// lock_free.cpp
/// Marks the loops of Kokkos that retry without waiting for anybody. They are known by name, so nothing may be inlined
/// yet.
void mark_lock_free_loops(llvm::Module &module);

// library.cpp
/// Defines the C functions that the module calls and that the device has.
Result<> link_c_library(llvm::Module &module);

// lines.cpp
std::filesystem::path file_of(const llvm::DILocation &location);
void show_user_lines(llvm::Module &module, const Folders &libraries);

// refuse.cpp
/// Diagnostics for what the functions in the module use and the device does not have.
/// What another file may define counts only if there is something else too.
std::vector<std::string> find_host_uses(const llvm::GlobalValue &entry);
/// Whether the device's compiler or make_image defines it.
bool is_builtin(const llvm::Function &function);

// vector_lanes.cpp
/// Makes the work-items the vector lanes of a team's one thread. False, and the module is of no more use, if that might
/// change the result.
bool share_vector_ranges(llvm::Function &entry);

// imports.cpp
struct Image {
  std::string plain, for_lanes;     ///< see LinkedImage
  std::vector<std::string> imports; ///< the symbols that it leaves to other files
};

/// Whether it is only declared, and is the user's: libraries for the host have no device code.
bool may_be_imported(const llvm::GlobalValue &global);
std::vector<std::string> imports_of(const llvm::Module &device);
/// The functions and tables of virtual functions that other files can name.
std::vector<llvm::GlobalValue *> find_exports(llvm::Module &device);
/// With `needs_imports` a program does not link unless each is defined. A file's functions may never be called.
llvm::GlobalVariable &add_image(llvm::Module &host, const Image &image, bool needs_imports);
void export_image(llvm::GlobalVariable &image, llvm::ArrayRef<std::string> names);

// kernel.cpp
/// Turns the module's one entry into an OpenCL kernel, and returns the image.
std::string make_image(llvm::Function &entry, uint64_t closure_bytes, llvm::Align closure_alignment);
/// The image of a module that has functions for other files' kernels, and no kernel.
std::string make_library_image(llvm::Module &module);

/// The attribute of the functions that the device's C library declares.
inline constexpr llvm::StringLiteral builtin_attribute = "rvx-builtin";

// Functions that make_image removes.
inline constexpr llvm::StringLiteral shared_state_getter = "__rvx_offload_shared";
inline constexpr llvm::StringLiteral exchange_marker = "__rvx_offload_reserve_exchange";
inline constexpr llvm::StringLiteral size_question = "__rvx_offload_is_small";
inline constexpr llvm::StringLiteral lanes_question = "__rvx_offload_items_are_lanes";
inline constexpr llvm::StringLiteral vector_range_start = "__rvx_offload_start_vector_range";
inline constexpr llvm::StringLiteral vector_range_end = "__rvx_offload_end_vector_range";
inline constexpr llvm::StringLiteral lock_marker = "__rvx_offload_takes_locks";

} // namespace rvx::offload
