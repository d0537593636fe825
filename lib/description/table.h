// Typed access to a TOML table, with errors that name the line and the cure.
#pragma once

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <optional>
#include <string>
#include <toml++/toml.h>
#include <vector>

namespace rvx::description {

/// Thrown while a description is read, and turned into an error at the library's edge.
struct Mistake {
  uint32_t line;
  std::string message;
};

class Table {
public:
  using Keys = std::initializer_list<std::string_view>;
  enum class PathKind { File, Folder, Any };

  /// Refuses any key but `keys`. Paths are relative to `folder`.
  Table(const toml::table &table, Keys keys, std::filesystem::path folder);

  bool has(std::string_view key) const { return table_.contains(key); }
  bool is_auto(std::string_view key) const;
  void require(std::string_view key, std::string_view example) const;
  [[noreturn]] void refuse(std::string_view key, const std::string &message) const;

  std::optional<std::string> text(std::string_view key, size_t most_bytes = 200) const;
  std::optional<bool> flag(std::string_view key) const;
  std::optional<uint64_t> number(std::string_view key, uint64_t least, uint64_t most) const;
  std::optional<uint64_t> size(std::string_view key, uint64_t least, uint64_t most) const;
  std::filesystem::path path(std::string_view key, PathKind kind) const;
  std::vector<std::filesystem::path> files(std::string_view key) const;
  std::optional<Table> table(std::string_view key, Keys keys) const;
  std::vector<Table> tables(std::string_view key, Keys keys) const;

private:
  std::filesystem::path resolve(std::string_view key, const toml::node &node, PathKind kind) const;

  const toml::table &table_;
  std::filesystem::path folder_;
};

} // namespace rvx::description
