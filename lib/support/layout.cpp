#include "rvx/support/layout.h"

#include <dlfcn.h>
#include <link.h>

namespace rvx::layout {
namespace fs = std::filesystem;
namespace {

/// The library or program that this code was linked into.
fs::path own_binary() {
  Dl_info info{};
  link_map *map = nullptr;
  dladdr1(reinterpret_cast<void *>(&own_binary), &info, reinterpret_cast<void **>(&map), RTLD_DL_LINKMAP);
  const bool in_library = map && map->l_name[0] != '\0';
  std::error_code ignored;
  return fs::canonical(in_library ? map->l_name : "/proc/self/exe", ignored);
}

fs::path find_root() {
  const fs::path start = own_binary().parent_path();
  std::error_code ignored;
  for (fs::path folder = start; folder.has_relative_path(); folder = folder.parent_path())
    if (fs::is_directory(folder / "share/pocl-rvx", ignored))
      return folder;
  return start.parent_path();
}

} // namespace

const fs::path &root() {
  // Never destroyed: threads may still ask for it while the process exits.
  static const fs::path &found = *new fs::path(find_root());
  return found;
}

} // namespace rvx::layout
