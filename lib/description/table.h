// Typed access to a TOML table, with errors that name the line and the cure.
#pragma once

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <toml++/toml.h>
#include <vector>

namespace rvx::description {

/// Thrown while a description is read, and turned into an error at the library's edge.
struct Mistake {
  uint32_t line;
  std::string message;
};

/// Whether a key's text, which is never empty, can name something in C.
bool is_identifier(std::string_view name);

class Table {
public:
  /// The keys that a table may have.
  struct Keys : std::span<const std::string_view> {
    using span::span;
    Keys(std::initializer_list<std::string_view> keys) : span(keys.begin(), keys.size()) {}
  };
  enum class PathKind { File, Folder, Any };

  /// Refuses any key but `keys`. Paths are relative to `folder`.
  Table(const toml::table &table, Keys keys, std::filesystem::path folder, std::string section = {});

  bool has(std::string_view key) const { return table_.contains(key); }
  bool is_flag(std::string_view key) const { return table_[key].is_boolean(); }
  bool is_auto(std::string_view key) const;
  void require(std::string_view key, std::string_view example) const;
  [[noreturn]] void refuse(std::string_view key, const std::string &message) const;

  std::optional<std::string> text(std::string_view key, size_t most_bytes = 200) const;
  /// Text of any length and with any line ends, or a list of such texts with spaces put between them.
  std::string words(std::string_view key) const;
  std::optional<bool> flag(std::string_view key) const;
  std::optional<uint64_t> number(std::string_view key, uint64_t least, uint64_t most) const;
  std::optional<uint64_t> size(std::string_view key, uint64_t least, uint64_t most) const;
  /// A number or text, as text. `wanted` is the cure for any other type.
  std::optional<std::string> number_with_unit(std::string_view key, const std::string &wanted) const;
  /// What a relative path in this key starts from: the file's folder, or the current one for `--set`.
  std::filesystem::path folder_of(std::string_view key) const;
  std::filesystem::path path(std::string_view key, PathKind kind) const;
  std::vector<std::filesystem::path> files(std::string_view key) const;
  std::optional<Table> table(std::string_view key, Keys keys) const;
  std::vector<Table> tables(std::string_view key, Keys keys) const;

private:
  std::filesystem::path resolve(std::string_view key, const toml::node &node, PathKind kind) const;

  const toml::table &table_;
  std::filesystem::path folder_;
  std::string section_; ///< the keys that lead here, each followed by a dot
};

} // namespace rvx::description
