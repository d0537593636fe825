// `--set KEY=VALUE`: changes a description after it is parsed, and before its keys are checked.
#pragma once

#include <string_view>
#include <toml++/toml.h>

namespace rvx::description {

/// Throws a Mistake, without a line, unless `setting` is KEY=VALUE. A key in a section is written `section.key`.
void apply_setting(toml::table &root, std::string_view setting);

/// Whether apply_setting made this value. It then lies in no file.
bool comes_from_setting(const toml::node &node);

} // namespace rvx::description
