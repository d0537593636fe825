#include "setting.h"

#include "rvx/support/text.h"
#include "table.h"

#include <algorithm>

namespace rvx::description {
namespace {

constexpr size_t longest_setting = 4096, deepest_key = 3;

/// Holds `text` under the key "value", if it is a TOML value.
std::optional<toml::table> as_toml(std::string_view text) {
  try {
    toml::table holder = toml::parse("value = " + std::string(text));
    return holder.size() == 1 ? std::optional(std::move(holder)) : std::nullopt;
  } catch (const toml::parse_error &) {
    return {};
  }
}

/// The shell has taken the quotes off, so what is not a TOML value is text.
void assign(toml::table &table, const std::string &key, std::string_view text) {
  const std::string word = lower_case(text);
  const bool is_quoted = text.starts_with('"') || text.starts_with('\'');
  // These would lose their end as a comment, or be taken for a number.
  const bool is_text = !is_quoted && (text.find('#') != std::string_view::npos || key == "name" || key == "vendor");
  const auto holder = is_text ? std::nullopt : as_toml(word == "true" || word == "false" ? word : text);
  if (holder)
    table.insert_or_assign(key, *holder->get("value")); // a copy, which has no place in a source
  else
    table.insert_or_assign(key, std::string(text));
}

} // namespace

void apply_setting(toml::table &root, std::string_view setting) {
  const size_t equals = setting.find('=');
  const std::string_view value = equals == std::string_view::npos ? "" : trimmed(setting.substr(equals + 1));
  if (value.empty())
    throw Mistake{0, "there is no value; write KEY=VALUE, such as vlen=512 or l1.size=16K"};
  if (setting.size() > longest_setting)
    throw Mistake{0, "this is too long; keep to " + std::to_string(longest_setting) + " bytes"};
  std::string path = lower_case(setting.substr(0, equals));
  std::ranges::replace(path, '-', '_');
  if (static_cast<size_t>(std::ranges::count(path, '.')) >= deepest_key)
    throw Mistake{0, "no key has so many dots; write one such as l1.size or cost.load.latency"};

  toml::table *table = &root;
  std::string_view rest = path;
  for (size_t dot = 0; (dot = rest.find('.')) != std::string_view::npos; rest.remove_prefix(dot + 1)) {
    const std::string_view section = trimmed(rest.substr(0, dot));
    table = table->emplace<toml::table>(section).first->second.as_table();
    if (!table)
      throw Mistake{0, quote(section) + " is not a section; give it a value as a whole"};
  }
  assign(*table, std::string(trimmed(rest)), value);
}

bool comes_from_setting(const toml::node &node) { return node.source().begin.line == 0; }

} // namespace rvx::description
