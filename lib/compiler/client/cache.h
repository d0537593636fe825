// The compiler's products on disk. It is only ever a shortcut: what cannot be read or written is compiled again.
#pragma once

#include "wire/messages.h"

#include <filesystem>

namespace rvx::compiler {

class CacheEntry {
public:
  /// `group` is a sub-folder, which only helps people to browse the cache. The key is made from `inputs`: all that the
  /// product depends on, apart from the compiler itself and the included files that the reply lists.
  CacheEntry(const std::filesystem::path &group, std::string_view inputs);

  std::optional<Reply> load() const;
  void store(Reply reply) const;

private:
  /// Nothing if a file is missing or damaged, or if a file that the source included has changed.
  std::optional<Reply> read_and_check() const;

  std::string key_;
  std::filesystem::path folder_; ///< empty while the cache is off
};

} // namespace rvx::compiler
