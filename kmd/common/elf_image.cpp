#include "elf_image.h"

#include "error.h"
#include "rvx_protocol.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <elf.h>

namespace rvx::kmd {
namespace {

using Bytes = std::span<const std::byte>;
constexpr uint64_t page_bytes = RVX_PAGE_BYTES;
constexpr size_t most_segments = 64, most_tables = 16, longest_name = 1 << 16, most_name_bytes = 64 << 20;

[[noreturn]] void refuse(const std::string &reason) {
  throw Error(RVX_ERROR_INVALID_MODULE, "cannot load the module: " + reason);
}

Bytes slice(Bytes bytes, uint64_t offset, uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset)
    refuse("it is cut short or corrupt");
  return bytes.subspan(offset, size);
}

template <typename T>
T element(Bytes table, uint64_t index) {
  T value;
  std::memcpy(&value, slice(table, index * sizeof(T), sizeof(T)).data(), sizeof(T));
  return value;
}

class Sections {
public:
  explicit Sections(Bytes file) : file_(file) {
    const auto header = element<Elf64_Ehdr>(file, 0);
    if (header.e_shnum == 0 || header.e_shentsize != sizeof(Elf64_Shdr))
      refuse("it has no section headers");
    headers_ = slice(file, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  }

  size_t count() const { return headers_.size() / sizeof(Elf64_Shdr); }
  Elf64_Shdr header(uint64_t index) const { return element<Elf64_Shdr>(headers_, index); }
  Bytes content(uint64_t index) const { return slice(file_, header(index).sh_offset, header(index).sh_size); }

  std::string_view name(const Elf64_Sym &symbol, uint64_t symbol_table) const {
    const Bytes strings = content(header(symbol_table).sh_link);
    const auto *start = reinterpret_cast<const char *>(slice(strings, symbol.st_name, 1).data());
    return {start, strnlen(start, std::min(strings.size() - symbol.st_name, longest_name))};
  }

private:
  Bytes file_, headers_;
};

} // namespace

ElfImage::ElfImage(Bytes file) : file_(file) {
  if (file.size() < sizeof(Elf64_Ehdr) || std::memcmp(file.data(), ELFMAG, SELFMAG) != 0)
    refuse("it is not an ELF file");
  const auto header = element<Elf64_Ehdr>(file, 0);
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB || header.e_machine != EM_RISCV)
    refuse("it is not for riscv64");
  if (header.e_type != ET_DYN)
    refuse("it is not a shared object");
  read_segments();
  read_sections();
}

void ElfImage::read_segments() {
  const auto header = element<Elf64_Ehdr>(file_, 0);
  if (header.e_phentsize != sizeof(Elf64_Phdr) || header.e_phnum > most_segments)
    refuse("its program headers are corrupt");
  const Bytes table = slice(file_, header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr));
  for (size_t i = 0; i < header.e_phnum; ++i) {
    const auto segment = element<Elf64_Phdr>(table, i);
    if (segment.p_type == PT_TLS)
      refuse("it has thread-local variables");
    if (segment.p_type == PT_GNU_RELRO) {
      constant_start_ = segment.p_vaddr / page_bytes * page_bytes;
      constant_end_ = (segment.p_vaddr + segment.p_memsz) / page_bytes * page_bytes;
    }
    if (segment.p_type != PT_LOAD || segment.p_memsz == 0)
      continue;
    if (segment.p_vaddr > largest_image || segment.p_memsz > largest_image - segment.p_vaddr ||
        segment.p_align > largest_image)
      refuse("it is larger than 1 GiB");
    if (segment.p_filesz > segment.p_memsz || segment.p_vaddr < bytes_ || std::popcount(segment.p_align) > 1)
      refuse("its segments are corrupt");
    segments_.push_back({segment.p_vaddr, segment.p_memsz, (segment.p_flags & PF_W) != 0, (segment.p_flags & PF_X) != 0,
                         slice(file_, segment.p_offset, segment.p_filesz)});
    bytes_ = segment.p_vaddr + segment.p_memsz;
    alignment_ = std::max(alignment_, segment.p_align);
  }
  if (segments_.empty())
    refuse("it has nothing to load");
}

void ElfImage::read_sections() {
  const Sections sections(file_);
  size_t name_bytes = 0;

  const auto read_symbols = [&](size_t index) {
    const Bytes table = sections.content(index);
    for (size_t i = 1; i < table.size() / sizeof(Elf64_Sym); ++i) {
      const auto symbol = element<Elf64_Sym>(table, i);
      const std::string_view name = sections.name(symbol, index);
      if ((name_bytes += name.size()) > most_name_bytes)
        refuse("its symbols' names take more than 64 MiB");
      if (symbol.st_shndx == SHN_UNDEF && ELF64_ST_BIND(symbol.st_info) != STB_WEAK)
        refuse("the symbol '" + std::string(name) + "' is undefined");
      if (symbol.st_shndx != SHN_UNDEF && symbol.st_shndx != SHN_ABS && symbol.st_value <= bytes_)
        symbols_.emplace(name, symbol.st_value);
    }
  };

  const auto read_relocations = [&](size_t index) {
    const Bytes table = sections.content(index);
    for (size_t i = 0; i < table.size() / sizeof(Elf64_Rela); ++i) {
      const auto entry = element<Elf64_Rela>(table, i);
      const uint64_t type = ELF64_R_TYPE(entry.r_info);
      if (type == R_RISCV_NONE)
        continue;
      if (bytes_ < sizeof(uint64_t) || entry.r_offset > bytes_ - sizeof(uint64_t))
        refuse("a relocation lies outside it");
      Relocation relocation{entry.r_offset, static_cast<uint64_t>(entry.r_addend), true};
      if (type == R_RISCV_64 || type == R_RISCV_JUMP_SLOT) {
        const auto symbol =
            element<Elf64_Sym>(sections.content(sections.header(index).sh_link), ELF64_R_SYM(entry.r_info));
        relocation.value += symbol.st_value;
        relocation.adds_base = symbol.st_shndx != SHN_UNDEF && symbol.st_shndx != SHN_ABS;
      } else if (type != R_RISCV_RELATIVE) {
        refuse("relocations of type " + std::to_string(type) + " are not supported");
      }
      relocations_.push_back(relocation);
    }
  };

  size_t tables = 0;
  for (size_t index = 0; index < sections.count(); ++index) {
    const Elf64_Shdr section = sections.header(index);
    const bool loaded = section.sh_flags & SHF_ALLOC;
    if (loaded && (section.sh_type == SHT_REL || section.sh_type == SHT_RELR))
      refuse("its relocations are packed; link it without packing them");
    if (section.sh_type != SHT_DYNSYM && !(section.sh_type == SHT_RELA && loaded))
      continue;
    if (++tables > most_tables)
      refuse("it has too many symbol and relocation tables");
    if (section.sh_type == SHT_DYNSYM)
      read_symbols(index);
    else
      read_relocations(index);
  }
}

static bool overlaps_page(const ElfImage::Segment &segment, uint64_t offset) {
  return segment.offset < offset + page_bytes && offset < segment.offset + segment.bytes;
}

bool ElfImage::is_writable(uint64_t offset) const {
  return (offset < constant_start_ || offset >= constant_end_) &&
         std::ranges::any_of(segments_,
                             [&](const Segment &part) { return part.writable && overlaps_page(part, offset); });
}

bool ElfImage::is_executable(uint64_t offset) const {
  return std::ranges::any_of(segments_,
                             [&](const Segment &part) { return part.executable && overlaps_page(part, offset); });
}

void ElfImage::load(std::byte *memory, uint64_t base) const {
  for (const Segment &segment : segments_)
    std::ranges::copy(segment.content, memory + segment.offset);
  for (const Relocation &relocation : relocations_) {
    const uint64_t value = relocation.value + (relocation.adds_base ? base : 0);
    std::memcpy(memory + relocation.offset, &value, sizeof value);
  }
}

/// Lets `change` see the 32 bits from the start of each instruction, and change them.
template <typename Change>
static void rewrite_instructions(std::span<std::byte> code, Change change) {
  constexpr uint32_t not_compressed = 3; // the two lowest bits
  uint32_t instruction = 0;
  const auto length = [&] { return (instruction & not_compressed) == not_compressed ? 4 : 2; };
  for (size_t at = 0; at + sizeof instruction <= code.size(); at += length()) {
    std::memcpy(&instruction, &code[at], sizeof instruction);
    if (const uint32_t changed = change(instruction); changed != instruction)
      std::memcpy(&code[at], &changed, sizeof changed);
  }
}

bool redirect_csr_reads(std::span<std::byte> code, uint32_t number, uint32_t replacement) {
  // CSRRS, CSRRC or their immediate forms, with no bit to change.
  constexpr uint32_t read_mask = 0xfa07f, read = 0x02073, number_shift = 20;
  bool found = false;
  rewrite_instructions(code, [&](uint32_t instruction) {
    if ((instruction & read_mask) != read || instruction >> number_shift != number)
      return instruction;
    found = true;
    return instruction ^ (number ^ replacement) << number_shift;
  });
  return found;
}

void replace_instruction(std::span<std::byte> code, uint32_t instruction, uint32_t replacement) {
  rewrite_instructions(code, [&](uint32_t each) { return each == instruction ? replacement : each; });
}

} // namespace rvx::kmd
