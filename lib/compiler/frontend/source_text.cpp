#include "frontend/source_text.h"

#include "ir/source_scopes.h"
#include "rvx/compiler/limits.h"

#include <llvm/Support/MD5.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

/// DWARF's checksum is MD5, and for a file without `#line` this is the one that a debugger would compute.
SourceText text_of(const std::map<uint32_t, std::string> &lines) {
  SourceText source;
  MD5 hash;
  for (uint32_t next = 1; const auto &[number, whole] : lines) {
    StringRef line = whole;
    if (number != next)
      hash.update("#line " + std::to_string(number) + "\n");
    hash.update(line);
    next = number + 1;
    line.consume_front("\xef\xbb\xbf");
    source.lines.push_back({number, line.rtrim("\r\n").str()});
  }
  source.checksum = hash.final().digest().str();
  return source;
}

} // namespace

std::vector<StringRef> lines_with_ends(StringRef text) {
  std::vector<StringRef> lines;
  while (!text.empty() && lines.size() < limits::lines_with_text) {
    const size_t end = std::min(text.find_first_of("\r\n"), text.size());
    lines.push_back(text.take_front(end + (text.substr(end).starts_with("\r\n") ? 2 : 1)));
    text = text.drop_front(lines.back().size());
  }
  return lines;
}

LinesByFile files_with_code(const Module &module) {
  LinesByFile files;
  for (const DIScope *scope : scopes_with_files(module))
    files.try_emplace(scope->getFilename().str());
  return files;
}

std::vector<SourceText> attach_checksums(Module &module, const LinesByFile &files) {
  std::vector<SourceText> sources;
  StringMap<std::string> checksums;
  for (const auto &[name, lines] : files)
    if (!lines.empty())
      checksums[name] = sources.emplace_back(text_of(lines)).checksum;
  for (DIScope *scope : scopes_with_files(module))
    if (const auto found = checksums.find(scope->getFilename()); found != checksums.end())
      set_file(*scope, DIFile::get(module.getContext(), scope->getFilename(), scope->getDirectory(),
                                   DIFile::ChecksumInfo<StringRef>(DIFile::CSK_MD5, found->second)));
  return sources;
}

} // namespace rvx::compiler
