// What LLVM's ISA parser knows of RV64. tools/cost-tables asks it while the project is built, so that no application
// has to load LLVM. Lists are names with underscores between them.
#pragma once

#include <span>
#include <string_view>

namespace rvx::description {

struct Extension {
  std::string_view name;
  std::string_view implied;   ///< directly or not
  std::string_view conflicts; ///< those that no processor can have with it
};

struct Profile {
  std::string_view name;
  std::string_view extensions;
};

/// Both are sorted by name, and leave out what LLVM calls experimental.
extern const std::span<const Extension> llvm_extensions;
extern const std::span<const Profile> llvm_profiles;

} // namespace rvx::description
