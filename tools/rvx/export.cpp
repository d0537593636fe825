#include "export_sources.h"
#include "program.h"
#include "rvx/qemu/command.h"
#include "rvx/support/files.h"
#include "rvx/support/layout.h"
#include "rvx/support/options.h"
#include "rvx/support/programs.h"
#include "subcommand.h"

#include <CLI/CLI.hpp>

#include <bit>
#include <cstring>
#include <unistd.h>

namespace rvx::tool {
namespace fs = std::filesystem;
namespace {

constexpr uint64_t page_bytes = 4096;
/// The RAM that QEMU gets beyond what the program needs.
constexpr uint64_t spare_memory_bytes = 128 << 20;
/// Added to the stack that the compiler counted, for `main` and for a kernel that recurses.
constexpr uint64_t spare_stack_bytes = 256 << 10;

struct Request {
  std::string kernel, stack;
  uint64_t launch = 1, address = qemu::ram_address;
  fs::path output = "rvx-export";
  std::vector<std::string> ignored, program;
};

template <typename T>
T required(Result<T> result) {
  if (!result)
    throw std::runtime_error(result.error());
  return std::move(*result);
}

fs::path find_compiler(const description::Device &device) {
  if (device.toolchain.empty()) {
    if (const auto found = find_program("riscv64-unknown-elf-gcc"))
      return *found;
    throw std::runtime_error("riscv64-unknown-elf-gcc is not in PATH; install the package gcc-riscv64-unknown-elf, or "
                             "set `toolchain` in the device's description");
  }
  for (const fs::path &folder : {device.toolchain / "bin", device.toolchain}) {
    std::set<fs::path> found;
    std::error_code ignored;
    for (const fs::path &file : fs::directory_iterator(folder, ignored))
      if (const std::string name = file.filename(); name.starts_with("riscv") && name.ends_with("-gcc"))
        found.insert(file);
    if (!found.empty())
      return *found.rbegin(); // riscv64 before riscv32
  }
  throw std::runtime_error(device.path.string() + ": the toolchain " + device.toolchain.string() +
                           " has no riscv*-gcc, in itself or in its folder bin");
}

/// Builds for RV64IMA, with floating point only for the ABI's sake. The kernel needs more, but is compiled already.
std::vector<std::string> build_command(const description::Device &device, uint64_t address) {
  const std::string floats = device.isa.has("d") ? "fd" : device.isa.has("f") ? "f" : "";
  std::ostringstream load_address;
  load_address << "-Wl,--defsym=load_address=0x" << std::hex << address;
  std::vector<std::string> command{find_compiler(device), "-march=rv64ima" + floats + "_zicsr", "-mabi=" + device.abi};
  if (!device.sysroot.empty())
    command.push_back("--sysroot=" + device.sysroot.string());
  command.insert(command.end(), {"-mcmodel=medany", "-mno-relax", "-O2", "-g", "-ffreestanding", "-fno-strict-aliasing",
                                 "-fno-pie", "-nostdlib", "-static", "-Wl,--build-id=none", load_address.str(), "-T",
                                 "link.ld", "start.S", "main.c", "runtime.c", "memory.S", "-o", "launch.elf"});
  return command;
}

std::string quoted_for_shell(const std::vector<std::string> &words) {
  std::string line;
  for (const std::string &word : words) {
    line += line.empty() ? "" : " ";
    if (std::ranges::all_of(word, [](unsigned char c) { return std::isalnum(c) || std::strchr("-_=,./", c); })) {
      line += word;
      continue;
    }
    line += "'";
    for (const char letter : word)
      line += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
    line += "'";
  }
  return line;
}

void write_script(const fs::path &path, const std::string &purpose, const std::string &command) {
  write_file(path, "#!/bin/sh\n# " + purpose + "\ncd \"$(dirname \"$0\")\" || exit\n" + command + " \"$@\"\n");
  fs::permissions(path, fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec, fs::perm_options::add);
}

/// A folder from an earlier export is written over; one that holds anything else is the user's.
void prepare_folder(const fs::path &folder) {
  if (fs::exists(folder) && !(fs::is_directory(folder) && (fs::is_empty(folder) || fs::exists(folder / "memory.S"))))
    throw std::runtime_error(folder.string() + " exists and is not an earlier export; name another folder with -o");
  fs::create_directories(folder);
}

std::string why_nothing_was_captured(const Request &request, const fs::path &records) {
  std::map<std::string, uint64_t> counts;
  std::ifstream launches(records / capture::launches_file);
  for (std::string name; std::getline(launches, name);)
    ++counts[name];
  if (counts.empty())
    return "the program launched no kernel on the device";
  std::string text = "the program made no launch " + std::to_string(request.launch) +
                     (request.kernel.empty() ? "" : " of `" + request.kernel + "`") + ". It launched:";
  for (const auto &[name, count] : counts)
    text += "\n  " + name + ", " + (count == 1 ? "once" : std::to_string(count) + " times");
  return text;
}

capture::Launch capture_launch(const Request &request, int &status) {
  const TemporaryFolder records;
  options::export_folder.set(records.path());
  options::export_kernel.set(request.kernel);
  options::export_launch.set(std::to_string(request.launch));
  select_platform();
  status = run_program(request.program);
  const fs::path result = records.path() / capture::result_folder;
  if (!fs::exists(result))
    throw std::runtime_error(why_nothing_was_captured(request, records.path()));
  if (const Result<std::string> refusal = read_file(result / capture::refusal_file))
    throw std::runtime_error(*refusal);
  return required(capture::load(result / capture::launch_file));
}

/// Leaves the memory called `name` unchecked. Arguments that overlap share a region, whose name is like "a,b".
void drop_checks(capture::Launch &launch, const std::string &name) {
  bool found = false;
  for (capture::Region &region : launch.regions)
    if (("," + region.name + ",").find("," + name + ",") != std::string::npos) {
      region.after = {};
      region.unchecked = {};
      found = true;
    }
  if (!found)
    throw std::runtime_error("--ignore: the launch of `" + launch.kernel + "` has no memory called `" + name + "`");
}

bool reads_a_clock(const capture::Launch &launch) {
  // `csrr` of cycle, time or instret. The mask leaves out the destination, and the two bits in which those CSRs differ.
  constexpr uint32_t mask = 0xffcff07f, read_counter = 0xc0002073, instruction_alignment = 2;
  const std::string &code = launch.regions[launch.entry.region].before.bytes;
  for (uint32_t at = 0, word = 0; at + sizeof word <= code.size(); at += instruction_alignment)
    if (std::memcpy(&word, &code[at], sizeof word); (word & mask) == read_counter)
      return true;
  return false;
}

void build(const Request &request, capture::Launch &launch) {
  description::Device device = required(description::load(launch.description));
  const unsigned described_vlen = device.vlen;
  description::fit_to_qemu(device); // as the KMD did
  if (device.vlen != described_vlen)
    std::cerr << "rvx: warning: the launch ran at VLEN " << device.vlen << ", so its export needs that; for VLEN "
              << described_vlen << ", export it from an attached device\n";
  launch.stack_bytes =
      request.stack.empty() ? launch.stack_bytes + spare_stack_bytes : required(description::parse_size(request.stack));
  const fs::path folder = fs::absolute(request.output);
  std::cerr << "rvx: building " << (request.output / "launch.elf").string() << "\n";
  for (const char *stale : {"launch.elf", "printed.txt", "input", "expected", "unchecked"})
    fs::remove_all(folder / stale);
  write_sources(folder, launch, device);
  for (const fs::path &file : fs::directory_iterator(layout::share() / "export/runtime"))
    fs::copy_file(file, folder / file.filename(), // board.h is the user's to edit
                  file.filename() == "board.h" ? fs::copy_options::skip_existing
                                               : fs::copy_options::overwrite_existing);
  const std::vector<std::string> command = build_command(device, request.address);
  write_script(folder / "build.sh", "Builds launch.elf.", "exec " + quoted_for_shell(command));

  fs::current_path(folder);
  if (run_program(command) != 0)
    throw std::runtime_error(command[0] + " could not build the program; " + (folder / "build.sh").string() +
                             " tries again");
  const uint64_t bytes = fs::file_size("launch.elf") + launch.stack_bytes + launch.local_bytes +
                         (std::max(request.address, qemu::ram_address) - qemu::ram_address);
  const qemu::Machine machine{.cpu = qemu::Cpu::Superset,
                              .memory_bytes = bytes + spare_memory_bytes,
                              .boot = qemu::ProgramBoot{"launch.elf", request.address}};
  const bool use_bundled = qemu::needs_extra_extensions(device) && fs::exists(qemu::bundled_program());
  write_script(folder / "run.sh", "Runs launch.elf under QEMU, which ends with 0 if the results are right.",
               "qemu=" + quoted_for_shell({use_bundled ? qemu::bundled_program().string() : qemu::program_name}) +
                   "\nexec \"${RVX_QEMU:-$qemu}\" " + quoted_for_shell(required(qemu::arguments(device, machine))));
  if (device.vlen != 0 && (device.vlen < description::least_qemu_vlen || device.vlen > description::most_qemu_vlen))
    std::cerr << "rvx: warning: QEMU cannot run VLEN " << device.vlen << ", so launch.elf needs another machine\n";
}

void tell_what_is_checked(const Request &request, const capture::Launch &launch) {
  if (launch.fault.kind != capture::Fault::Kind::None)
    std::cerr << "rvx: on the device, " << launch.fault.text << "; the program runs up to that fault\n";
  else if (std::ranges::all_of(launch.regions, [](const auto &region) { return region.after.bytes.empty(); }))
    std::cerr << "rvx: warning: there is no output to check, so the program passes unless it traps\n";
  else if (request.ignored.empty() && reads_a_clock(launch))
    std::cerr << "rvx: warning: the kernel reads a clock; leave memory that depends on it unchecked with --ignore\n";
  for (const capture::Region &region : launch.regions) {
    uint64_t bytes = 0;
    for (const unsigned char bits : region.unchecked)
      bytes += std::popcount(bits);
    if (bytes != 0)
      std::cerr << "rvx: " << bytes << " of the bytes of `" << region.name
                << "` are not checked: they are padding, or come from memory that the kernel never wrote\n";
  }
}

int export_launch(const Request &request) {
  // Find out now that the cross compiler is missing, and not after a long run.
  for (const description::Device &device : required(description::load_from_environment()))
    find_compiler(device);
  prepare_folder(request.output);

  int status = 0;
  capture::Launch launch;
  try {
    launch = capture_launch(request, status);
  } catch (const std::runtime_error &error) {
    rmdir(request.output.c_str());
    fail(error.what());
    return status != 0 ? status : exit_failure;
  }
  for (const std::string &name : request.ignored)
    drop_checks(launch, name);
  build(request, launch);
  tell_what_is_checked(request, launch);
  std::cerr << "rvx: exported `" << launch.kernel << "`; " << (request.output / "run.sh").string()
            << " runs it under QEMU\n";
  return status;
}

Action declare(CLI::App &command) {
  static Request request;
  add_device_option(command);
  command.add_option("-k,--kernel", request.kernel, "The kernel to capture; by default, any")->type_name("NAME");
  command.add_option("-n,--launch", request.launch, "Which of its launches, counting from 1")
      ->type_name("N")
      ->check(CLI::Range(uint64_t{1}, uint64_t{INT64_MAX}).description(""));
  command.add_option("-o,--output", request.output, "The folder for launch.elf and its sources")
      ->type_name("FOLDER")
      ->capture_default_str();
  command.add_option("--address", request.address, "Where the program is loaded; 0x80000000 by default")
      ->type_name("ADDRESS")
      ->check([](const std::string &text) {
        return std::strtoull(text.c_str(), nullptr, 0) % page_bytes == 0 ? "" : "it must be a multiple of 4096";
      });
  command.add_option("--stack", request.stack, "The stack's size; by default the kernel's frames and 256 KiB")
      ->type_name("SIZE")
      ->check([](const std::string &text) {
        const Result<uint64_t> size = description::parse_size(text);
        return size ? std::string() : size.error();
      });
  command.add_option("--ignore", request.ignored, "Do not check this argument's memory; may be repeated")
      ->type_name("NAME")
      ->allow_extra_args(false);
  add_program_arguments(command, request.program);
  return [] { return export_launch(request); };
}

const Subcommand export_("export", "Run an OpenCL program, and save one launch as a bare-metal ELF that checks itself",
                         "rvx export --kernel matmul --launch 2 -o bring-up -- ./matmul && bring-up/run.sh", declare);

} // namespace
} // namespace rvx::tool
