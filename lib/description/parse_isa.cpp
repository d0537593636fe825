#include "parse_isa.h"

#include "isa_tables.h"
#include "isa_words.h"
#include "spelling.h"

#include <algorithm>
#include <bit>

namespace rvx::description {
namespace {

constexpr unsigned least_vlen = 64, most_vlen = 16384, usual_vlen = 256;
/// Half of the addresses that Sv39 leaves for buffers. The rest goes to the gaps between them.
constexpr uint64_t most_sv39_memory_bytes = uint64_t{64} << 30;

void warn(Device &device, const std::string &message) {
  device.warnings.push_back(device.path.string() + ": " + message);
}

/// An unknown extension is no error, since parts have new ones. So a slip of the hand would go unnoticed.
void warn_of_misspellings(Device &device) {
  constexpr size_t most_checked = 100;
  std::vector<std::string_view> known;
  for (const Extension &extension : llvm_extensions)
    known.push_back(extension.name);
  const std::span<const std::string> unknown = device.isa.not_in_llvm;
  for (const std::string &name : unknown.first(std::min(unknown.size(), most_checked)))
    if (const std::string_view meant = misspelt(name, known); !meant.empty())
      warn(device, "the extension " + quote(name) + " is unknown, and left unused; write " + quote(meant) +
                       " if you meant that");
}

void read_abi(const Table &table, Device &device) {
  const std::string widest = device.isa.has("d") ? "lp64d" : device.isa.has("f") ? "lp64f" : "lp64";
  device.abi = lower_case(table.text("abi").value_or(widest));
  if (device.abi != "lp64" && device.abi != "lp64f" && device.abi != "lp64d")
    table.refuse("abi", "unknown ABI " + quote(device.abi) + "; write \"lp64\", \"lp64f\" or \"lp64d\"");
  if (const std::string needed = device.abi.substr(4); !needed.empty() && !device.isa.has(needed))
    table.refuse("abi", "the ABI " + device.abi + " needs the extension '" + needed +
                            "'; add it to the ISA, or write \"" + widest + "\"");
}

unsigned default_vlen(const Cpu *cpu, const IsaWords &words, Device &device) {
  const unsigned least = device.isa.least_vlen();
  if (cpu && cpu->vlen != 0)
    return std::max(least, cpu->vlen);
  if (words.has_profile) // a profile promises no more
    return std::max(least, least_vlen);
  const auto is_zvl = [](const std::string &name) { return name.starts_with("zvl"); };
  if (least < usual_vlen && std::ranges::any_of(words.names, is_zvl))
    warn(device, "zvl" + std::to_string(least) + "b gives only the least VLEN, so the device has the default of " +
                     std::to_string(usual_vlen) + "; add vlen = " + std::to_string(std::max(least, least_vlen)) +
                     " if that is what the part has");
  return std::max(least, usual_vlen);
}

void read_vlen(const Table &table, const Cpu *cpu, const IsaWords &words, Device &device) {
  const bool has_vectors = device.isa.has_vectors();
  const uint64_t vlen = table.has("vlen") ? *table.number("vlen", 0, UINT32_MAX)
                        : has_vectors     ? default_vlen(cpu, words, device)
                                          : 0;
  const std::string refusal = "'vlen' cannot be " + std::to_string(vlen);
  if (!has_vectors && vlen != 0)
    table.refuse("vlen", refusal + " without a vector unit; remove it, make it 0, or add v to the ISA");
  if (has_vectors && (vlen < least_vlen || vlen > most_vlen || !std::has_single_bit(vlen)))
    table.refuse("vlen", refusal + "; write a power of two from " + std::to_string(least_vlen) + " to " +
                             std::to_string(most_vlen));
  if (vlen < device.isa.least_vlen())
    table.refuse("vlen", refusal + ", since the ISA has or implies zvl" + std::to_string(device.isa.least_vlen()) +
                             "b; raise it, or correct the ISA");
  device.vlen = vlen;
}

} // namespace

void read_instruction_set(const Table &table, const Cpu *cpu, Device &device) {
  if (!cpu)
    table.require("isa", "\"rv64gcv\"");
  const bool is_stated = table.has("isa");
  const std::string text = is_stated ? table.words("isa") : std::string(cpu->isa);
  const bool is_emulated =
      device.runs_on_qemu() || (device.backend == Backend::Agent && device.agent.command.empty() && !host_is_riscv);
  // A processor's least VLEN is left out, so that a description can choose another.
  const auto isa = parse_isa(text, {.to_qemus_extensions = is_emulated, .most_zvl_bits = is_stated ? UINT32_MAX : 0});
  if (!isa && !is_stated)
    table.refuse("cpu", "LLVM gives " + quote(cpu->name) +
                            " too few extensions to run the firmware; add a key such as isa = \"rv64gc\"");
  if (!isa)
    table.refuse("isa", isa.error());
  device.isa = *isa;
  const IsaWords words = *split_isa(text);
  warn_of_misspellings(device);
  if (words.has_draft_vectors)
    warn(device, "kernels are compiled for V 1.0, which a draft of V cannot run; remove v for such a part");
  read_abi(table, device);
  read_vlen(table, cpu, words, device);
}

void read_mmu(const Table &table, Device &device) {
  if (!table.has("mmu"))
    return;
  const std::string written = lower_case(*table.text("mmu"));
  // A device tree's `mmu-type` is like "riscv,sv39". A hart with Sv57 has Sv48 too.
  const std::string_view name = std::string_view(written).substr(written.starts_with("riscv,") ? 6 : 0);
  if (name != "sv39" && name != "sv48" && name != "sv57")
    table.refuse("mmu", "'mmu' cannot be " + quote(written) +
                            "; write \"sv39\" or \"sv48\", or else paging = false for a part without one");
  device.mmu = name == "sv39" ? Mmu::Sv39 : Mmu::Sv48;
  if (device.paging && device.mmu == Mmu::Sv39 && device.global_memory_bytes > most_sv39_memory_bytes)
    table.refuse("global_memory", "Sv39 has too few addresses for " + size_text(device.global_memory_bytes) +
                                      "; keep 'global_memory' to " + size_text(most_sv39_memory_bytes));
}

void fit_to_qemu(Device &device) {
  const unsigned vlen = std::clamp(device.vlen, least_qemu_vlen, most_qemu_vlen);
  if (!device.runs_on_qemu() || device.vlen == 0 || vlen == device.vlen)
    return;
  warn(device, "QEMU cannot run VLEN " + std::to_string(device.vlen) + ", so kernels run and are timed at " +
                   std::to_string(vlen) + " here; `rvx compile` and an attached device keep to the description");
  const Isa narrowed = parse_isa(device.isa.text, {.most_zvl_bits = vlen}).value();
  device.isa.text = narrowed.text;
  device.isa.extensions = narrowed.extensions;
  device.vlen = vlen;
}

} // namespace rvx::description
