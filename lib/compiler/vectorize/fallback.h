// What a kernel becomes when lanes do not pay.
#pragma once

#include "ir/pass_runner.h"
#include "vectorize/chunk.h"

namespace rvx::compiler::lanes {

/// On a fallback: LLVM is not to vectorise it, except for some of its own loops if the value is
/// `wants_loop_vectorizer`.
inline constexpr llvm::StringLiteral no_lanes_attribute = "rvx-no-lanes";

/// A copy of the item function that runs one work-item at a time, in the cheapest of a few forms. It has vector code
/// only where that is estimated to beat scalar code on the device.
class Fallback {
public:
  /// `may_combine` also tries to make vectors of a work-item's like operations.
  Fallback(llvm::Function &item, const Device &device, PassRunner &passes, bool may_combine);
  Fallback(const Fallback &) = delete;
  Fallback &operator=(const Fallback &) = delete;
  ~Fallback();

  double cycles() const { return cycles_; } ///< for one work-item
  llvm::Function *release();

private:
  void consider(llvm::StringRef pipeline, double share);

  llvm::Function &item_;
  const Device &device_;
  PassRunner &passes_;
  llvm::Function *function_ = nullptr;
  double cycles_;
};

} // namespace rvx::compiler::lanes
