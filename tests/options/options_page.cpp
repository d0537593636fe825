// options_page --check|--write PAGE: keeps the tables in docs/options.md the same as options.def.
#include "rvx/support/files.h"
#include "rvx/support/options.h"

#include <iostream>

namespace rvx::options {
namespace {

struct Row {
  std::string variable, allowed, default_text, audience, description;
};

#define RVX_OPTION(identifier, variable, Type, default_text, audience, description)                                    \
  {variable, Type::allowed(), default_text, #audience, description},
#define RVX_CHOICE(identifier, variable, Enum, default_text, audience, description, ...)                               \
  {variable, Choice<Enum>::allowed(), default_text, #audience, description},
const Row rows[] = {
#include "rvx/support/options.def"
};

std::string table_for(std::string_view audience) {
  constexpr std::string_view list_prefix = "one of: ";
  std::string table = "| variable | values | default | meaning |\n|---|---|---|---|\n";
  for (const Row &row : rows)
    if (row.audience == audience)
      table += "| `" + row.variable + "` | " +
               row.allowed.substr(row.allowed.starts_with(list_prefix) ? list_prefix.size() : 0) + " | " +
               (row.default_text.empty() ? "" : "`" + row.default_text + "` ") + "| " + row.description + " |\n";
  return table;
}

/// Replaces what stands between each audience's two marks. It fails for an audience that the page has no place for.
Result<std::string> with_tables(std::string page) {
  for (const Row &row : rows) {
    const std::string opening = "<!-- From options.def: " + row.audience + " -->\n", closing = "<!-- End -->";
    const size_t mark = page.find(opening), end = page.find(closing, mark);
    if (end == std::string::npos)
      return failure("the page has no marks for the audience " + row.audience);
    const size_t start = mark + opening.size();
    page.replace(start, end - start, "\n" + table_for(row.audience) + "\n");
  }
  return page;
}

Result<> run(std::string_view mode, const std::string &path) {
  const Result<std::string> page = read_file(path), wanted = page.and_then(with_tables);
  if (!wanted)
    return failure(wanted.error());
  if (mode == "--write")
    return replace_file(path, *wanted);
  if (*page != *wanted)
    return failure(path + " differs from options.def; run: cmake --build build --target rvx_options_page");
  return {};
}

} // namespace
} // namespace rvx::options

int main(int argc, char **argv) {
  const rvx::Result<> done =
      argc == 3 ? rvx::options::run(argv[1], argv[2]) : rvx::failure("usage: options_page --check|--write PAGE");
  if (!done)
    std::cerr << done.error() << "\n";
  return done ? 0 : 1;
}
