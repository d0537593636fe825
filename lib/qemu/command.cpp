#include "rvx/qemu/command.h"

#include "rvx/support/programs.h"

#include <algorithm>
#include <sstream>

namespace rvx::qemu {
namespace {

using Words = std::vector<std::string>;

void add(Words &words, const char *option, std::string value) { words.insert(words.end(), {option, std::move(value)}); }

/// The vector unit has options of its own. A description that is not meant for QEMU may have extensions that it lacks.
bool has_switch(std::string_view extension) {
  return !extension.starts_with("zvl") && !extension.starts_with("zve") && description::qemu_has(extension);
}

/// QEMU ends an option's value at a comma, unless it is doubled.
std::string escaped(std::string_view value) {
  std::string result;
  for (const char letter : value)
    result.append(letter == ',' ? 2 : 1, letter);
  return result;
}

std::string setting(std::string_view name, bool on) { return "," + std::string(name) + (on ? "=on" : "=off"); }

std::string vector_unit(const description::Device &device) {
  if (!device.isa.has_vectors())
    return "";
  return ",vlen=" + std::to_string(device.vlen) + (device.isa.has("zve64x") ? ",elen=64" : ",elen=32");
}

std::string exact_cpu(const description::Device &device) {
  std::string cpu = "rv64i,priv_spec=v1.12.0,zifencei=on,zicntr=on,debug=off,pmp=off";
  const char *mmu = device.mmu == description::Mmu::Sv39 ? "sv39" : "sv48";
  cpu += device.paging ? ",s=on,u=on,mmu=on" + setting(mmu, true) : ",mmu=off";
  for (const std::string &extension : device.isa.extensions)
    if (has_switch(extension))
      cpu += setting(extension, true);
  // QEMU 10 lets only a hart with the whole of V turn its vector unit on.
  if (device.isa.has_vectors())
    cpu += ",v=on,f=on,d=on,vext_spec=v1.0" + vector_unit(device);
  return cpu;
}

/// QEMU 7.2's CPU starts with extensions that nobody asked for, so each one is set either way.
Result<std::string> exact_cpu_for_qemu7(const description::Device &device) {
  static constexpr std::string_view lower_case[] = {"m",    "a",    "f",    "d",     "c",    "zba", "zbb",
                                                    "zbc",  "zbs",  "zbkb", "zbkc",  "zbkx", "zkn", "zknd",
                                                    "zkne", "zknh", "zks",  "zksed", "zksh", "zkt", "xventanacondops"};
  static constexpr std::string_view capitalized[] = {"zihintpause", "zfh", "zfhmin"};
  static constexpr std::string_view without_switch[] = {"i",     "v",     "zicsr",  "zifencei", "zicntr",  "zihpm",
                                                        "zmmul", "zaamo", "zalrsc", "zvfh",     "zvfhmin", "zihintntl"};
  const description::Isa &isa = device.isa;
  const auto among = [](const auto &names, std::string_view name) { return std::ranges::count(names, name) != 0; };
  for (const std::string &name : isa.extensions)
    if (!among(lower_case, name) && !among(capitalized, name) && !among(without_switch, name) && has_switch(name) &&
        !(isa.has("c") && (name == "zca" || name == "zcd")))
      return failure("this QEMU is too old for the extension '" + name + "' in " + device.path.string() +
                     "; run scripts/setup to get QEMU 10, or set RVX_QEMU to one");

  std::string cpu = "rv64,h=off,sstc=off,debug=off,pmp=off" + setting("mmu", device.paging);
  for (const std::string_view name : lower_case)
    cpu += setting(name, isa.has(name));
  for (const std::string_view name : capitalized)
    cpu += setting("Z" + std::string(name.substr(1)), isa.has(name));
  if (isa.has("zve64d") || (isa.has_vectors() && !isa.has("f")))
    cpu += ",v=on,f=on,d=on,vext_spec=v1.0";
  else if (isa.has_vectors())
    cpu += isa.has("zve64x") ? ",Zve64f=on" : ",Zve32f=on";
  return cpu + vector_unit(device);
}

std::string extra_extensions(const description::Device &device) {
  static const std::set<std::string_view> by_default{"zicsr", "zifencei", "zicntr", "zihpm", "zmmul", "zaamo", "zalrsc",
                                                     "zca",   "zcd",      "zba",    "zbb",   "zbc",   "zbs"};
  std::string switches;
  for (const std::string &name : device.isa.extensions)
    if (name.size() > 1 && !by_default.contains(name) && has_switch(name))
      switches += setting(name, true);
  return switches;
}

std::string superset_cpu(const description::Device &device) {
  // The default CPU has F, D and C, which exclude these.
  if (device.isa.has("zfinx") || device.isa.has("zcmp") || device.isa.has("zcmt"))
    return exact_cpu(device);
  return "rv64" + extra_extensions(device) +
         (device.isa.has_vectors() ? ",v=on,vext_spec=v1.0,vlen=" + std::to_string(device.vlen) : "");
}

Result<std::string> cpu_of(const description::Device &device, const Machine &machine) {
  Result<std::string> cpu = machine.cpu == Cpu::Exact      ? exact_cpu(device)
                            : machine.cpu == Cpu::Superset ? superset_cpu(device)
                                                           : exact_cpu_for_qemu7(device);
  if (cpu && device.isa.has_vectors() && machine.fills_agnostic_elements)
    *cpu += ",rvv_ta_all_1s=on,rvv_ma_all_1s=on";
  if (cpu && device.isa.has_vectors() && machine.halves_vector_length)
    *cpu += ",rvv_vl_half_avl=on";
  return cpu;
}

std::string memory_size(const Machine &machine) { return std::to_string(machine.memory_bytes >> 20) + "M"; }

void add_boot(Words &words, const description::Device &device, const Machine &machine, const FirmwareBoot &boot) {
  const unsigned harts = device.clusters * device.cores;
  const uint64_t entry = ram_address + boot.firmware_offset;
  std::ostringstream entry_in_hex;
  entry_in_hex.imbue(std::locale::classic());
  entry_in_hex << "0x" << std::hex << entry;

  words.emplace_back("-no-user-config");
  add(words, "-machine",
      std::string("virt,memory-backend=ram,dump-guest-core=off,mem-merge=off") +
          (machine.cpu == Cpu::Exact ? ",acpi=off" : ""));
  add(words, "-object",
      "memory-backend-file,id=ram,share=on,size=" + memory_size(machine) + ",mem-path=/proc/self/fd/" +
          std::to_string(boot.memory_fd));
  add(words, "-smp", std::to_string(harts));
  add(words, "-accel", "tcg,thread=multi,tb-size=256");
  add(words, "-name", "rvx,debug-threads=on");
  add(words, "-chardev", "socket,id=doorbell,fd=" + std::to_string(boot.doorbell_fd));
  add(words, "-serial", "chardev:doorbell");
  for (unsigned hart = 0; hart < harts; ++hart)
    add(words, "-device", "loader,cpu-num=" + std::to_string(hart) + ",addr=" + entry_in_hex.str());
  if (!boot.plugin.empty())
    add(words, "-plugin",
        "file=" + escaped(boot.plugin.string()) + ",memory=" + std::to_string(boot.memory_fd) +
            ",offset=" + std::to_string(boot.firmware_offset) + ",address=" + std::to_string(entry) +
            ",timing=" + std::to_string(boot.timing_fd));
  if (!boot.gdb_socket.empty()) {
    add(words, "-chardev", "socket,id=gdb,server=on,wait=off,path=" + escaped(boot.gdb_socket));
    add(words, "-gdb", "chardev:gdb");
  }
}

void add_boot(Words &words, const description::Device &, const Machine &, const ProgramBoot &boot) {
  add(words, "-machine", "virt");
  add(words, "-serial", "stdio");
  // Without a BIOS, -kernel starts at the start of RAM, whatever the program's entry is.
  if (boot.address == ram_address)
    add(words, "-kernel", boot.elf);
  else
    add(words, "-device", "loader,file=" + escaped(boot.elf.string()) + ",cpu-num=0");
}

} // namespace

Result<Words> arguments(const description::Device &device, const Machine &machine) {
  return cpu_of(device, machine).map([&](const std::string &cpu) {
    Words words{"-nodefaults"};
    add(words, "-display", "none");
    add(words, "-bios", "none");
    add(words, "-cpu", cpu);
    add(words, "-m", memory_size(machine));
    std::visit([&](const auto &boot) { add_boot(words, device, machine, boot); }, machine.boot);
    return words;
  });
}

Result<Words> user_mode_command(const description::Device &device) {
  constexpr const char *name = "qemu-riscv64";
  auto program = find_program(bundled_program().replace_filename(name));
  if (!program && !(program = find_program(name)))
    return failure(std::string(name) + " is not in PATH; run scripts/setup, or install the package qemu-user");
  // Linux's C library needs G and C, so the harts cannot have exactly the device's extensions.
  const bool is_strict = options::qemu_strict();
  return cpu_of(device, {.cpu = Cpu::Superset, .fills_agnostic_elements = is_strict, .halves_vector_length = is_strict})
      .map([&](const std::string &cpu) { return Words{*program, "-cpu", cpu}; });
}

bool needs_extra_extensions(const description::Device &device) { return !extra_extensions(device).empty(); }

} // namespace rvx::qemu
