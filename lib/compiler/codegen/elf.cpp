#include "codegen/elf.h"

#include "rvx/support/files.h"
#include "rvx/support/unique_fd.h"
#include "rvx_protocol.h"

#include <lld/Common/Driver.h>
#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/Object/ObjectFile.h>

#include <fcntl.h>
#include <future>
#include <map>
#include <sys/mman.h>
#include <unistd.h>

LLD_HAS_DRIVER(elf)

using namespace llvm;

namespace rvx::compiler {
namespace {

constexpr size_t max_elf_bytes = size_t{1} << 30;

Expected<std::unique_ptr<object::ObjectFile>> open_object(StringRef bytes) {
  return object::ObjectFile::createELFObjectFile(MemoryBufferRef(bytes, "kernel"));
}

std::string path_of(const UniqueFd &fd) { return "/proc/self/fd/" + std::to_string(fd.get()); }

llvm::Error link_failure(const Twine &reason) { return createStringError("cannot link the kernel: " + reason); }

} // namespace

Expected<std::vector<std::string>> undefined_symbols(StringRef object) {
  auto file = open_object(object);
  if (!file)
    return file.takeError();
  std::vector<std::string> names;
  for (const object::SymbolRef &symbol : (*file)->symbols())
    if (cantFail(symbol.getFlags()) & object::SymbolRef::SF_Undefined)
      if (const StringRef name = cantFail(symbol.getName()); !name.empty() && name != "__ehdr_start")
        names.push_back(name.str());
  return names;
}

// LLD works on paths. These are of memory files and a pipe, so that linking needs no writable folder and leaves
// nothing.
Expected<std::string> link_objects(ArrayRef<StringRef> objects) {
  std::vector<std::string> command{"ld.lld", "-shared", "-Bsymbolic", "--threads=1", "--hash-style=sysv", "--no-relax"};
  for (const char *keyword : {"defs", "norelro", "noexecstack"})
    command.insert(command.end(), {"-z", keyword});
  command.insert(command.end(), {"-z", "max-page-size=" + std::to_string(RVX_PAGE_BYTES)});
  std::vector<UniqueFd> inputs;
  for (const StringRef object : objects) {
    if (object.empty())
      continue;
    const UniqueFd &input = inputs.emplace_back(memfd_create("kernel.so.o", MFD_CLOEXEC));
    if (input.get() < 0)
      return link_failure(last_error());
    if (auto written = write_all(input.get(), object); !written)
      return link_failure(written.error());
    command.push_back(path_of(input));
  }
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0)
    return link_failure(last_error());
  const UniqueFd from_linker(ends[0]);
  UniqueFd output(ends[1]);
  command.insert(command.end(), {"-o", path_of(output)});
  auto reader = std::async(std::launch::async, [&] { return read_all(from_linker.get(), max_elf_bytes); });

  std::string log;
  raw_string_ostream stream(log);
  const auto arguments = to_vector(map_range(command, [](const std::string &word) { return word.c_str(); }));
  const lld::Result result = lld::lldMain(arguments, stream, stream, {{lld::Gnu, &lld::elf::link}});
  output = UniqueFd();
  auto elf = reader.get();
  if (result.retCode != 0)
    return link_failure(log);
  if (!elf)
    return link_failure(elf.error());
  return std::move(*elf);
}

llvm::Error read_line_table(KernelCode &code) {
  auto file = open_object(code.elf);
  if (!file)
    return file.takeError();
  const std::unique_ptr<DWARFContext> dwarf = DWARFContext::create(**file);
  std::map<uint64_t, LineRow> rows;
  for (const auto &unit : dwarf->compile_units()) {
    const DWARFDebugLine::LineTable *table = dwarf->getLineTableForUnit(unit.get());
    if (!table)
      continue;
    DenseMap<unsigned, uint32_t> files;
    for (const DWARFDebugLine::Row &row : table->Rows) {
      // Code that was merged from several lines has line 0; the line before it is the best guess.
      if (row.EndSequence)
        rows.try_emplace(row.Address.Address, LineRow{row.Address.Address});
      if (row.EndSequence || row.Line == 0)
        continue;
      auto [known, is_new] = files.try_emplace(row.File, code.files.size());
      if (is_new)
        table->getFileNameByIndex(row.File, "", DILineInfoSpecifier::FileLineInfoKind::RelativeFilePath,
                                  code.files.emplace_back());
      rows[row.Address.Address] = {row.Address.Address, known->second, row.Line};
    }
  }
  for (const auto &[address, row] : rows)
    if (code.lines.empty() || code.lines.back().file != row.file || code.lines.back().line != row.line)
      code.lines.push_back(row);
  return llvm::Error::success();
}

} // namespace rvx::compiler
