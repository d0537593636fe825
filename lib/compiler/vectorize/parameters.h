// Reads the parameters of a pass, such as those of merge-rows<dimension=1;rows=4>.
#pragma once

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Error.h>

namespace rvx::compiler::lanes {

class Parameters {
public:
  explicit Parameters(llvm::StringRef text) { text.split(unread_, ';', -1, false); }

  bool flag(llvm::StringRef name);
  /// `least` if it is not given, or not valid.
  unsigned number(llvm::StringRef name, unsigned least, unsigned most);

  /// Call this last. It names the first parameter that was not valid, or that nothing asked for.
  llvm::Error check() const;

private:
  llvm::SmallVector<llvm::StringRef> unread_;
  std::string problem_;
};

} // namespace rvx::compiler::lanes
