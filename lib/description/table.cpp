#include "table.h"

#include "rvx/description/description.h"
#include "setting.h"
#include "spelling.h"

#include <algorithm>
#include <charconv>

namespace rvx::description {
namespace fs = std::filesystem;
namespace {

[[noreturn]] void refuse_at(const toml::node &node, std::string message) {
  throw Mistake{std::max(node.source().begin.line, 1U), std::move(message)};
}

[[noreturn]] void wrong_type(std::string_view key, const toml::node &node, const std::string &wanted) {
  refuse_at(node, quote(key) + " has the wrong type; write " + wanted);
}

/// TOML's integers end at 2^63, so the upper half of a register's values has to come as text.
std::optional<uint64_t> hexadecimal(std::string text) {
  std::erase(text, '_');
  if (!lower_case(text).starts_with("0x"))
    return {};
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data() + 2, text.data() + text.size(), value, 16);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

} // namespace

bool is_identifier(std::string_view name) {
  return lower_case(name).find_first_not_of("abcdefghijklmnopqrstuvwxyz_0123456789") == std::string::npos &&
         !(name[0] >= '0' && name[0] <= '9');
}

Table::Table(const toml::table &table, Keys keys, fs::path folder, std::string section)
    : table_(table), folder_(std::move(folder)), section_(std::move(section)) {
  for (const auto &[key, node] : table) {
    if (std::ranges::find(keys, key.str()) != keys.end())
      continue;
    std::string cure = cure_for_key(key.str(), keys);
    if (cure.empty()) {
      cure = table.source().begin.line > 1 && !comes_from_setting(node)
                 ? "move it above the first [section], or use one of"
                 : "use one of";
      for (const std::string_view known : keys)
        cure += (known == *keys.begin() ? " " : ", ") + std::string(known);
    }
    throw Mistake{key.source().begin.line, "unknown key " + quote(key.str()) + "; " + cure};
  }
}

bool Table::is_auto(std::string_view key) const {
  const std::string word = table_[key].value_or("");
  if (table_[key].is_string() && lower_case(trimmed(word)) != "auto")
    refuse(key, quote(key) + " cannot be " + quote(word) + "; write \"auto\", or a whole number without quotes");
  return table_[key].is_string();
}

void Table::require(std::string_view key, std::string_view example) const {
  if (!has(key))
    refuse(key, quote(key) + " is missing; add " +
                    (comes_from_setting(table_) ? "a setting such as " + section_ + std::string(key) + "="
                                                : "a line such as " + std::string(key) + " = ") +
                    std::string(example));
}

void Table::refuse(std::string_view key, const std::string &message) const {
  refuse_at(has(key) ? *table_.get(key) : table_, message);
}

std::optional<std::string> Table::text(std::string_view key, size_t most_bytes) const {
  const toml::node *node = table_.get(key);
  if (!node)
    return {};
  if (!node->is_string())
    wrong_type(key, *node, "text in quotes");
  const std::string_view value = trimmed(node->as_string()->get());
  if (value.empty() || value.size() > most_bytes || std::ranges::any_of(value, [](unsigned char c) { return c < ' '; }))
    refuse(key, quote(key) + " cannot be " + quote(value) + "; write one line of 1 to " + std::to_string(most_bytes) +
                    " bytes");
  return std::string(value);
}

std::string Table::words(std::string_view key) const {
  const toml::node &node = *table_.get(key);
  if (node.is_string())
    return node.as_string()->get();
  if (!node.is_array() || !node.is_homogeneous(toml::node_type::string))
    wrong_type(key, node, "text in quotes");
  std::string joined;
  for (const toml::node &element : *node.as_array())
    joined += (joined.empty() ? "" : " ") + element.as_string()->get();
  return joined;
}

std::optional<bool> Table::flag(std::string_view key) const {
  const toml::node *node = table_.get(key);
  if (node && !node->is_boolean())
    wrong_type(key, *node, "true or false, without quotes");
  return table_[key].value_exact<bool>();
}

std::optional<uint64_t> Table::number(std::string_view key, uint64_t least, uint64_t most) const {
  const toml::node *node = table_.get(key);
  if (!node)
    return {};
  const std::string wanted =
      (least == most ? "" : "a whole number from " + std::to_string(least) + " to ") + std::to_string(most);
  const auto integer = node->value_exact<int64_t>();
  if (integer && *integer < 0)
    refuse(key, quote(key) + " cannot be " + std::to_string(*integer) + "; write " + wanted);
  const auto value = integer ? std::optional<uint64_t>(*integer) : hexadecimal(node->value_or(""));
  if (!value)
    wrong_type(key, *node, wanted + ", without quotes");
  if (*value < least || *value > most)
    refuse(key, quote(key) + " cannot be " + std::to_string(*value) + "; write " + wanted);
  return value;
}

std::optional<uint64_t> Table::size(std::string_view key, uint64_t least, uint64_t most) const {
  const toml::node *node = table_.get(key);
  if (!node)
    return {};
  if (!node->is_string() && !node->is_integer())
    wrong_type(key, *node, "a size such as 65536 or \"512 MiB\"");
  const auto bytes =
      parse_size(node->is_string() ? node->as_string()->get() : std::to_string(node->as_integer()->get()));
  if (!bytes)
    refuse(key, quote(key) + ": " + bytes.error());
  if (*bytes < least || *bytes > most)
    refuse(key, quote(key) + " cannot be " + size_text(*bytes) + "; write a size from " + size_text(least) + " to " +
                    size_text(most));
  return *bytes;
}

std::optional<std::string> Table::number_with_unit(std::string_view key, const std::string &wanted) const {
  const toml::node *node = table_.get(key);
  if (!node)
    return {};
  if (node->is_string())
    return node->as_string()->get();
  if (!node->is_number())
    wrong_type(key, *node, wanted);
  if (node->is_integer())
    return std::to_string(node->as_integer()->get());
  char digits[32];
  return std::string(digits, std::to_chars(digits, std::end(digits), node->as_floating_point()->get()).ptr);
}

fs::path Table::folder_of(std::string_view key) const {
  std::error_code ignored;
  return comes_from_setting(*table_.get(key)) ? fs::current_path(ignored) : folder_;
}

fs::path Table::resolve(std::string_view key, const toml::node &node, PathKind kind) const {
  const std::string name = node.value_or("");
  if (name.empty() || name.find('\0') != std::string::npos)
    wrong_type(key, node, "a path in quotes");
  const fs::path path = folder_of(key) / name;
  std::error_code ignored;
  if ((kind == PathKind::File && !fs::is_regular_file(path, ignored)) ||
      (kind == PathKind::Folder && !fs::is_directory(path, ignored)))
    refuse_at(node, std::string("there is no ") + (kind == PathKind::File ? "file " : "folder ") +
                        quote(path.string()) + "; give a path that is absolute or relative to " +
                        (comes_from_setting(node) ? "the current folder" : "this file's folder"));
  return path;
}

fs::path Table::path(std::string_view key, PathKind kind) const {
  return has(key) ? resolve(key, *table_.get(key), kind) : fs::path();
}

std::vector<fs::path> Table::files(std::string_view key) const {
  std::vector<fs::path> paths;
  const toml::node *node = table_.get(key);
  if (node && !node->is_array())
    wrong_type(key, *node, "a list such as [\"builtins.c\"]");
  if (node)
    for (const toml::node &element : *node->as_array())
      paths.push_back(resolve(key, element, PathKind::File));
  return paths;
}

std::optional<Table> Table::table(std::string_view key, Keys keys) const {
  const toml::node *node = table_.get(key);
  if (!node)
    return {};
  const std::string name = section_ + std::string(key);
  if (!node->is_table())
    wrong_type(key, *node,
               comes_from_setting(*node) ? "one of its keys, such as " + name + "." + std::string(keys.front())
                                         : "a section that starts with [" + name + "]");
  return Table(*node->as_table(), keys, folder_, name + ".");
}

std::vector<Table> Table::tables(std::string_view key, Keys keys) const {
  std::vector<Table> result;
  const toml::node *node = table_.get(key);
  if (!node)
    return result;
  if (!node->is_array() || !(node->as_array()->empty() || node->is_array_of_tables()))
    wrong_type(key, *node, "a section for each that starts with [[" + std::string(key) + "]]");
  for (const toml::node &element : *node->as_array())
    result.emplace_back(*element.as_table(), keys, folder_);
  return result;
}

} // namespace rvx::description
