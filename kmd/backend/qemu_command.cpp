#include "backend/qemu_command.h"

#include "error.h"
#include "host.h"
#include "rvx/support/layout.h"

#include <algorithm>
#include <sstream>
#include <unistd.h>

namespace rvx::kmd {
namespace fs = std::filesystem;
namespace {

constexpr const char *program_name = "qemu-system-riscv64";
constexpr uint64_t ram_address = 0x80000000;

bool is_program(const fs::path &path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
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

std::string bare_cpu(const description::Device &device) {
  std::string cpu = "rv64i,priv_spec=v1.12.0,zifencei=on,zicntr=on,debug=off,pmp=off";
  cpu += device.paging ? ",s=on,u=on,mmu=on,sv48=on" : ",mmu=off";
  for (const std::string &extension : device.isa.extensions)
    if (!extension.starts_with("zvl") && !extension.starts_with("zve"))
      cpu += setting(extension, true);
  // QEMU 10 lets only a hart with the whole of V turn its vector unit on.
  if (device.isa.has_vectors())
    cpu += ",v=on,f=on,d=on,vext_spec=v1.0" + vector_unit(device);
  return cpu;
}

/// QEMU 7.2's CPU starts with extensions that nobody asked for, so each one is set either way.
std::string legacy_cpu(const description::Device &device) {
  static constexpr std::string_view lower_case[] = {"m",    "a",    "f",    "d",     "c",    "zba", "zbb",
                                                    "zbc",  "zbs",  "zbkb", "zbkc",  "zbkx", "zkn", "zknd",
                                                    "zkne", "zknh", "zks",  "zksed", "zksh", "zkt", "xventanacondops"};
  static constexpr std::string_view capitalized[] = {"zihintpause", "zfh", "zfhmin"};
  static constexpr std::string_view without_switch[] = {"i",     "v",     "zicsr",  "zifencei", "zicntr",  "zihpm",
                                                        "zmmul", "zaamo", "zalrsc", "zvfh",     "zvfhmin", "zihintntl"};
  const description::Isa &isa = device.isa;
  const auto among = [](const auto &names, std::string_view name) { return std::ranges::count(names, name) != 0; };
  for (const std::string &name : isa.extensions)
    if (!among(lower_case, name) && !among(capitalized, name) && !among(without_switch, name) &&
        !name.starts_with("zve") && !name.starts_with("zvl") && !(isa.has("c") && (name == "zca" || name == "zcd")))
      throw Error(RVX_ERROR_NO_DEVICE, "this QEMU is too old for the extension '" + name + "' in " +
                                           device.path.string() +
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

/// By default QEMU keeps the elements that RVV calls agnostic, and always sets the longest vector length. A chip need
/// do neither, so code that relies on them would pass here and fail there.
std::string strict_vectors(const description::Device &device, const QemuSetup &setup) {
  if (!setup.is_strict || !device.isa.has_vectors())
    return "";
  return std::string(",rvv_ta_all_1s=on,rvv_ma_all_1s=on") + (setup.halves_vector_length ? ",rvv_vl_half_avl=on" : "");
}

} // namespace

fs::path find_qemu() {
  if (const fs::path chosen = environment("RVX_QEMU"); !chosen.empty()) {
    if (!is_program(chosen))
      throw Error(RVX_ERROR_NO_DEVICE, "RVX_QEMU names " + chosen.string() +
                                           ", which is not a program; set it to the path of " + program_name +
                                           ", or unset it");
    return fs::absolute(chosen);
  }
  if (fs::path bundled = layout::libexec() / "qemu/usr/bin" / program_name; is_program(bundled))
    return bundled;
  std::istringstream folders(std::getenv("PATH") ? environment("PATH") : "/usr/local/bin:/usr/bin:/bin");
  for (std::string folder; std::getline(folders, folder, ':');)
    if (const fs::path candidate = fs::path(folder) / program_name; is_program(candidate))
      return fs::absolute(candidate);
  throw Error(RVX_ERROR_NO_DEVICE, std::string(program_name) +
                                       " is not in PATH; install the package qemu-system-misc " +
                                       "(qemu-system-riscv from Debian 13 on), or set RVX_QEMU to its path");
}

std::vector<std::string> qemu_command(const description::Device &device, const QemuSetup &setup) {
  const unsigned harts = device.clusters * device.cores;
  const std::string size = std::to_string(setup.memory_bytes >> 20) + "M";
  std::vector<std::string> command{setup.program, "-nodefaults", "-no-user-config"};
  const auto add = [&](const char *option, std::string value) {
    command.insert(command.end(), {option, std::move(value)});
  };

  add("-machine", std::string("virt,memory-backend=ram,dump-guest-core=off,mem-merge=off") +
                      (setup.has_bare_cpu ? ",acpi=off" : ""));
  add("-object",
      "memory-backend-file,id=ram,share=on,size=" + size + ",mem-path=/proc/self/fd/" + std::to_string(qemu_memory_fd));
  add("-m", size);
  add("-cpu", (setup.has_bare_cpu ? bare_cpu(device) : legacy_cpu(device)) + strict_vectors(device, setup));
  add("-smp", std::to_string(harts));
  add("-accel", "tcg,thread=multi,tb-size=256");
  add("-name", "rvx,debug-threads=on");
  add("-display", "none");
  add("-bios", "none");
  add("-chardev", "socket,id=doorbell,fd=" + std::to_string(qemu_doorbell_fd));
  add("-serial", "chardev:doorbell");
  for (unsigned hart = 0; hart < harts; ++hart)
    add("-device", "loader,cpu-num=" + std::to_string(hart) + ",addr=" + hex(ram_address + setup.firmware_offset));
  if (!setup.plugin.empty())
    add("-plugin", "file=" + escaped(setup.plugin.string()) + ",memory=" + std::to_string(qemu_memory_fd) +
                       ",offset=" + std::to_string(setup.firmware_offset) +
                       ",address=" + std::to_string(ram_address + setup.firmware_offset));
  if (!setup.gdb_socket.empty()) {
    add("-chardev", "socket,id=gdb,server=on,wait=off,path=" + escaped(setup.gdb_socket));
    add("-gdb", "chardev:gdb");
  }
  return command;
}

} // namespace rvx::kmd
