#include "export_sources.h"

#include "rvx/support/files.h"

#include <algorithm>
#include <cstring>
#include <iomanip>
#include <sstream>
#include <utility>

namespace rvx::tool {
namespace fs = std::filesystem;
namespace {

constexpr uint64_t page_bytes = 4096;
/// Characters of a region's name that go into the names of its symbols and files.
constexpr size_t longest_name = 100;

/// The user's text, made safe for a comment or a string in C.
std::string sanitized(std::string text, std::string_view allowed = " ,.*") {
  std::ranges::replace_if(
      text, [&](unsigned char c) { return !std::isalnum(c) && allowed.find(static_cast<char>(c)) == allowed.npos; },
      '_');
  return text;
}

std::string c_initializer(const std::array<uint64_t, 3> &values) {
  return "{" + std::to_string(values[0]) + ", " + std::to_string(values[1]) + ", " + std::to_string(values[2]) + "}";
}

/// The exported program has no MMU. So that an access which faulted on the device does so again, it keeps that page
/// free and protects it.
struct FaultPage {
  size_t region;
  int64_t offset; ///< from the start of the region's first page
};

/// Empty unless the fault is in or near one of the regions.
std::optional<FaultPage> find_fault_page(const capture::Launch &launch) {
  constexpr uint64_t farthest_bytes = 16 << 20;
  const uint64_t address = launch.fault.address;
  const auto distance = [&](const capture::Region &region) {
    const uint64_t end = region.address + region.before.bytes.size();
    return address < region.address ? region.address - address : address - std::min(address, end);
  };
  const auto nearest = std::ranges::min_element(launch.regions, {}, distance);
  if ((launch.fault.kind != capture::Fault::Kind::Load && launch.fault.kind != capture::Fault::Kind::Store) ||
      distance(*nearest) > farthest_bytes)
    return {};
  return FaultPage{static_cast<size_t>(nearest - launch.regions.begin()),
                   static_cast<int64_t>((address / page_bytes - nearest->address / page_bytes) * page_bytes)};
}

class Sources {
public:
  Sources(fs::path folder, const capture::Launch &launch)
      : folder_(std::move(folder)), launch_(launch), fault_page_(find_fault_page(launch)) {
    std::set<std::string> taken;
    for (const capture::Region &region : launch.regions) {
      std::string name = sanitized(region.name.substr(0, longest_name), "");
      while (name.empty() || !taken.insert(name).second)
        name += "_" + std::to_string(names_.size());
      names_.push_back(name);
    }
  }

  void write_memory() {
    std::ostringstream out;
    out << "// The kernel, and the launch's memory before and after it. Words that hold addresses are left to the "
           "linker.\n"
        << "  .section .stack, \"aw\", @nobits\n  .balign " << page_bytes
        << "\n  .globl stack_guard\nstack_guard:\n  .skip " << page_bytes + launch_.stack_bytes << "\n  .balign "
        << page_bytes << "\n  .globl stack_top\nstack_top:\n\n"
        << "  .section .local, \"aw\", @nobits\n  .balign " << page_bytes << "\n  .globl local_memory\nlocal_memory:\n"
        << "  .skip " << std::max<uint64_t>(launch_.local_bytes, 1) << "\n";
    for (size_t i = 0; i < names_.size(); ++i) {
      const capture::Region &region = launch_.regions[i];
      out << (region.is_code ? "\n  .section .kernel, \"ax\"\n" : "\n  .section .memory, \"aw\"\n");
      const int64_t free_page = fault_page_ && fault_page_->region == i ? fault_page_->offset : 0;
      if (free_page < 0)
        out << "  .balign " << page_bytes << "\n  .skip " << -free_page << "\n";
      write_content(out, "memory_" + names_[i], "input/" + names_[i] + ".bin", region.address, region.before);
      if (const uint64_t used = region.address % page_bytes + region.before.bytes.size();
          free_page > 0 && used < free_page + page_bytes)
        out << "  .skip " << free_page + page_bytes - used << "\n";
      if (region.after.bytes.empty())
        continue;
      out << "  .section .expected, \"aw\"\n";
      write_content(out, "expected_" + names_[i], "expected/" + names_[i] + ".bin", region.address, region.after);
      if (!region.unchecked.empty())
        write_content(out, "unchecked_" + names_[i], "unchecked/" + names_[i] + ".bin", 0, {region.unchecked});
    }
    out << "\n  .globl workgroup_function\n  .type workgroup_function, @function\n  .set workgroup_function, "
        << address_of(launch_.entry) << "\n";
    write_file(folder_ / "memory.S", out.str());
  }

  void write_main(const description::Device &device) const {
    std::ostringstream out;
    out << "// A launch of the kernel `" << sanitized(launch_.kernel) << "` for " << device.isa.text << " ("
        << device.abi << "), written by `rvx export`.\n#include \"runtime.h\"\n\n// In memory.S.\n"
        << "void workgroup_function(const void *arguments, const struct rvx_group_context *context, uint64_t x,\n"
        << "                        uint64_t y, uint64_t z);\nextern uint8_t local_memory[], stack_guard[];\n";
    for (size_t i = 0; i < names_.size(); ++i)
      out << "extern uint8_t memory_" << names_[i] << "[]"
          << (launch_.regions[i].after.bytes.empty() ? "" : ", expected_" + names_[i] + "[]")
          << (launch_.regions[i].unchecked.empty() ? "" : ", unchecked_" + names_[i] + "[]") << ";\n";

    out << "\nstruct csr described_csrs[] = {";
    for (const description::Csr &csr : device.csrs)
      out << std::hex << "{0x" << csr.number << ", 0x" << csr.value << ", 0x" << csr.writable << "}, " << std::dec;
    out << "{0, 0, 0}};\nconst void *const emulator = "
        << (launch_.emulator ? "(const char *)workgroup_function + " + std::to_string(launch_.emulator) : "0")
        << ";\n\n";
    write_arguments(out);
    out << "static const struct rvx_group_context context = {\n    .num_groups = " << c_initializer(launch_.groups)
        << ",\n    .local_size = " << c_initializer(launch_.local_size)
        << ",\n    .global_offset = " << c_initializer(launch_.offset) << ",\n    .work_dim = " << launch_.dimensions
        << ",\n    .local_memory = (uint64_t)local_memory,\n};\n\n"
        << "int main(void) {\n";
    if (device.vlen != 0)
      out << "  require_vlen(" << device.vlen << ");\n";
    if (launch_.fault.kind != capture::Fault::Kind::None)
      write_fault_setup(out);
    // A hart that really has such a CSR would otherwise start with whatever its reset leaves there.
    for (const description::Csr &csr : device.csrs)
      if (csr.writable != 0)
        out << std::hex << "  __asm__ volatile(\"csrw 0x" << csr.number << ", %0\" : : \"r\"(0x" << csr.value
            << "ul));\n"
            << std::dec;
    out << "  for (uint64_t z = 0; z < context.num_groups[2]; ++z)\n"
        << "    for (uint64_t y = 0; y < context.num_groups[1]; ++y)\n"
        << "      for (uint64_t x = 0; x < context.num_groups[0]; ++x)\n"
        << "        workgroup_function(arguments, &context, x, y, z);\n\n";
    if (launch_.fault.kind == capture::Fault::Kind::None)
      write_checks(out);
    else
      out << "  print(\"here it ran to its end\\n\");\n  return STATUS_NO_FAULT;\n";
    out << "}\n";
    write_file(folder_ / "main.c", out.str());
  }

private:
  void write_checks(std::ostream &out) const {
    out << "  int right = 1;\n";
    for (size_t i = 0; i < names_.size(); ++i)
      if (const capture::Region &region = launch_.regions[i]; !region.after.bytes.empty())
        out << "  right &= check(\"" << sanitized(region.name) << "\", memory_" << names_[i] << ", expected_"
            << names_[i] << ", " << (region.unchecked.empty() ? "0" : "unchecked_" + names_[i]) << ", "
            << region.after.bytes.size() << ");\n";
    out << "  return right ? STATUS_PASS : STATUS_WRONG_RESULT;\n";
  }

  void write_fault_setup(std::ostream &out) const {
    using Kind = capture::Fault::Kind;
    constexpr uint64_t null_region_bytes = 1 << 20;
    const capture::Fault &fault = launch_.fault;
    out << "  print(\"on the device, " << sanitized(fault.text, " ,.:-/") << "\\n\");\n";
    const char *access = fault.kind == Kind::Store ? "ACCESS_READ_AND_EXECUTE" : "ACCESS_NONE";
    if (fault.kind == Kind::StackOverflow)
      out << "  protect_page((uint64_t)stack_guard, " << access << ");\n";
    else if (fault_page_)
      out << "  protect_page((uint64_t)memory_" << names_[fault_page_->region] << " + " << fault_page_->offset << ", "
          << access << ");\n";
    else if (fault.kind != Kind::Other && fault.address < null_region_bytes)
      out << "  protect_page(" << fault.address << ", " << access << ");\n";
  }

  std::string address_of(const capture::Pointer &pointer) const {
    return "memory_" + names_[pointer.region] + (pointer.offset ? " + " + std::to_string(pointer.offset) : "");
  }

  void write_content(std::ostream &out, const std::string &symbol, const std::string &file, uint64_t address,
                     const capture::Content &content) const {
    // Keep the offset within the page, so that the memory has the alignment that it had on the device.
    out << "  .balign " << page_bytes << "\n";
    if (address % page_bytes != 0)
      out << "  .skip " << address % page_bytes << "\n";
    out << "  .globl " << symbol << "\n" << symbol << ":\n";
    uint64_t done = 0;
    const auto include_until = [&](uint64_t end) {
      if (end > done)
        out << "  .incbin \"" << file << "\", " << done << ", " << end - done << "\n";
    };
    for (const capture::Pointer &pointer : content.pointers) {
      include_until(pointer.at);
      out << "  .8byte " << address_of(pointer) << "\n";
      done = pointer.at + sizeof(uint64_t);
    }
    include_until(content.bytes.size());
    out << "  .size " << symbol << ", . - " << symbol << "\n";
    write_file(folder_ / file, content.bytes);
  }

  void write_arguments(std::ostream &out) const {
    const capture::Content &block = launch_.argument_block;
    out << "// The printf buffer, the program's variables and an unused word, then the kernel's own arguments.\n"
        << "static uint64_t arguments[] __attribute__((aligned(128), section(\".memory\"))) = {\n";
    for (uint64_t at = 0; at < block.bytes.size(); at += sizeof(uint64_t)) {
      uint64_t word = 0;
      block.bytes.copy(reinterpret_cast<char *>(&word), sizeof word, at);
      const auto pointer = std::ranges::find(block.pointers, at, &capture::Pointer::at);
      if (pointer != block.pointers.end())
        out << "    (uint64_t)(" << address_of(*pointer) << "),";
      else
        out << "    0x" << std::hex << std::setw(16) << std::setfill('0') << word << std::dec << ",";
      const char *separator = " // ";
      for (const capture::Argument &argument : launch_.arguments)
        if (argument.offset - at < sizeof word)
          out << std::exchange(separator, ", then ") << sanitized(argument.declaration);
      out << "\n";
    }
    out << "};\n\n";
  }

  fs::path folder_;
  const capture::Launch &launch_;
  const std::optional<FaultPage> fault_page_;
  std::vector<std::string> names_; ///< of the regions: unique, and fit for symbols and files
};

} // namespace

void write_file(const fs::path &path, std::string_view content) {
  fs::create_directories(path.parent_path());
  if (const Result<> written = replace_file(path, content); !written)
    throw std::runtime_error(written.error());
}

void write_sources(const fs::path &folder, const capture::Launch &launch, const description::Device &device) {
  Sources sources(folder, launch);
  sources.write_memory();
  sources.write_main(device);
  write_file(folder / "kernel.so", launch.elf);
  if (!launch.printed.empty())
    write_file(folder / "printed.txt", launch.printed);
}

} // namespace rvx::tool
