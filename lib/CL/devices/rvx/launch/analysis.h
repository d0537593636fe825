#pragma once

#include "rvx/compiler/fusion.h"

#include <atomic>
#include <mutex>

namespace rvx::umd {

/// The compiler's summary of what one kernel may read and write. It has its own copy of the kernel's source, so a
/// background thread can work on it after the program has gone.
class KernelAnalysis {
public:
  KernelAnalysis(const compiler::Target &target, compiler::KernelSource source)
      : target_(target), source_(std::move(source)) {}

  const compiler::Target &target() const { return target_; }
  const compiler::KernelSource &source() const { return source_; }

  /// Has the compiler make the summary, unless that has been done.
  const fusion::Summary &summarize() {
    const fusion::Summary &made = peek();
    has_summary_ = true;
    return made;
  }

  /// The same, but `summary` stays null, so that nothing is decided otherwise because a profile has asked.
  const fusion::Summary &peek() {
    std::call_once(summarized_, [&] {
      summary_ = compiler::summarize_kernel(target_, {source_}).value_or(fusion::Summary{"it could not be analysed"});
    });
    return summary_;
  }

  /// Null until it has been made.
  const fusion::Summary *summary() const { return has_summary_ ? &summary_ : nullptr; }

private:
  const compiler::Target &target_;
  const compiler::KernelSource source_;
  std::once_flag summarized_;
  std::atomic<bool> has_summary_ = false;
  fusion::Summary summary_;
};

} // namespace rvx::umd
