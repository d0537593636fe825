// What each key of a description means, and which values go together.
#include "parse_agent.h"
#include "parse_instructions.h"
#include "parse_isa.h"
#include "parse_memory.h"
#include "parse_timing.h"
#include "rvx/description/description.h"
#include "rvx_protocol.h"
#include "setting.h"
#include "spelling.h"
#include "table.h"

#include <algorithm>
#include <climits>

namespace rvx::description {
namespace {

using PathKind = Table::PathKind;
constexpr uint64_t kib = 1 << 10, mib = 1 << 20, gib = 1 << 30;
constexpr size_t most_dots_in_a_line = 500;

// clang-format off
constexpr std::string_view top_level_keys[] = {
    "version", "name", "vendor", "vendor_id", "clusters", "cores", "cpu", "isa", "abi", "vlen", "global_memory",
    "local_memory", "stack_memory", "paging", "host_mapping", "sysroot", "toolchain", "builtins", "kernel", "csr",
    "max_work_group_size", "backend", "attach", "clock", "datapath_width", "issue_width", "window",
    "mispredict_penalty", "cost", "l1", "l2", "l3", "l4", "misses_in_flight", "prefetch_lines", "memory_latency",
    "memory_bandwidth", "mmu", "agent", "type",
    "platform_name", "device_name", "version_text",
    "instruction", "scratchpad", "register_window", "coherent", "card"};
// clang-format on

/// Whether a key takes a unit, and `value` looks like a number with one.
bool is_bare_quantity(std::string_view key, std::string_view value) {
  key = trimmed(key.substr(key.rfind('.') + 1));
  if (key.ends_with("_memory") || key == "size" || key == "offset" || key == "line" || key.ends_with("stride"))
    return parse_size(value).has_value();
  const bool takes_unit = key == "clock" || key == "datapath_width" || key == "occupancy" ||
                          key == "mispredict_penalty" || key.ends_with("latency") || key.ends_with("bandwidth");
  return takes_unit && value.find_first_of("0123456789") == 0 && !value.starts_with("0x") &&
         value.find_first_of("\"\\{}") == std::string_view::npos;
}

/// `line` with quotes around a bare quantity, as in `global_memory = 512M`, which TOML itself would refuse.
std::string quote_bare_quantity(std::string_view line) {
  const size_t equals = line.find('=');
  if (equals == std::string_view::npos)
    return std::string(line);
  const std::string_view value = trimmed(line.substr(equals + 1, line.find('#') - equals - 1));
  if (!is_bare_quantity(line.substr(0, equals), value))
    return std::string(line);
  return std::string(line.substr(0, equals + 1)) + '"' + std::string(value) + '"';
}

toml::table parse_toml(std::string_view text) {
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff") || text.find('\0') != std::string_view::npos)
    throw Mistake{1, "this is not UTF-8 text; save the file as UTF-8"};
  std::string strict;
  for (uint32_t number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    // The parser recurses once for each part of a dotted key.
    if (static_cast<size_t>(std::ranges::count(line, '.')) > most_dots_in_a_line && !trimmed(line).starts_with('#'))
      throw Mistake{number, "this line has too many dots; nest keys less, or spread a list over lines"};
    strict += quote_bare_quantity(line) + '\n';
    text.remove_prefix(std::min(text.size(), line.size() + (text.substr(line.size()).starts_with("\r\n") ? 2 : 1)));
  }
  try {
    return toml::parse(strict);
  } catch (const toml::parse_error &error) {
    throw Mistake{error.source().begin.line, "this is not TOML (" + std::string(error.description()) +
                                                 "); write each key once, as key = value, with text in double quotes"};
  }
}

/// Comes before any other check, since a later format may have keys that this release does not know.
void check_version(const toml::table &root) {
  const auto version = root["version"].value_exact<int64_t>();
  if (version && *version > format_version)
    throw Mistake{root["version"].node()->source().begin.line,
                  "format version " + std::to_string(*version) +
                      " is newer than this release reads; upgrade pocl-rvx, " +
                      "or write version = " + std::to_string(format_version)};
}

void read_type(const Table &table, Device &device) {
  const std::string type = lower_case(trimmed(table.text("type").value_or("accelerator")));
  if (type != "accelerator" && type != "gpu")
    table.refuse("type", "unknown type " + quote(type) + "; write \"accelerator\" or \"gpu\"");
  device.is_gpu = type == "gpu";
}

void read_topology(const Table &table, Device &device) {
  if (!table.is_auto("clusters"))
    device.clusters = table.number("clusters", 1, RVX_MAX_HARTS).value_or(0);
  if (!table.is_auto("cores"))
    device.cores = table.number("cores", 1, RVX_MAX_HARTS).value_or(0);
  device.max_work_group_size =
      table.number("max_work_group_size", 1, device.max_work_group_size).value_or(device.max_work_group_size);
  if (device.clusters * device.cores > RVX_MAX_HARTS)
    table.refuse("cores", std::to_string(device.clusters) + " clusters of " + std::to_string(device.cores) +
                              " cores are too many; keep to " + std::to_string(RVX_MAX_HARTS) + " harts in all");
}

void read_memory(const Table &table, Device &device) {
  device.global_memory_bytes = table.size("global_memory", mib, 1024 * gib).value_or(device.global_memory_bytes);
  device.local_memory_bytes = table.size("local_memory", kib, 256 * mib).value_or(device.local_memory_bytes);
  device.stack_bytes = table.size("stack_memory", 4 * kib, gib).value_or(device.stack_bytes);
  device.paging = table.flag("paging").value_or(true);
  device.host_mapping = table.flag("host_mapping").value_or(true);
}

void read_builtins(const Table &table, Device &device) {
  device.builtin_sources = table.files("builtins");
  for (const auto &source : device.builtin_sources)
    if (source.extension() != ".c" && source.extension() != ".cl")
      table.refuse("builtins", quote(source.filename().string()) + " is neither C nor OpenCL C; list .c and .cl files");
  for (const Table &entry : table.tables("kernel", {"name", "file"})) {
    entry.require("name", "\"my_kernel\"");
    entry.require("file", "\"my_kernel.cl\"");
    const BuiltinKernel kernel{*entry.text("name"), entry.path("file", PathKind::File)};
    if (!is_identifier(kernel.name))
      entry.refuse("name", quote(kernel.name) + " cannot name a kernel; write the name that it has in its file");
    if (std::ranges::count(device.builtin_kernels, kernel.name, &BuiltinKernel::name) != 0)
      entry.refuse("name", "the kernel " + quote(kernel.name) + " is listed twice; remove one");
    device.builtin_kernels.push_back(kernel);
  }
}

/// The ranges that the privileged specification leaves to vendors.
bool is_custom_csr(uint32_t number) {
  const uint32_t block = number >> 8;
  return number != RVX_CSR_HART_ID_ALIAS && (block == 0x8 || (block >= 0x5 && (number & 0xc0) == 0xc0));
}

uint64_t writable_bits(const Table &csr) {
  constexpr uint32_t first_read_only_csr = 0xc00;
  const uint64_t bits = csr.is_flag("writable") ? (*csr.flag("writable") ? UINT64_MAX : 0)
                                                : csr.number("writable", 0, UINT64_MAX).value_or(0);
  if (bits != 0 && *csr.number("number", 0, UINT64_MAX) >= first_read_only_csr)
    csr.refuse("writable", "RISC-V makes the CSRs from 0xc00 on read-only; choose a number in 0x7c0-0x8ff");
  return bits;
}

void read_csrs(const Table &table, Device &device) {
  for (const Table &entry : table.tables("csr", {"number", "value", "writable"})) {
    entry.require("number", "0xcc0");
    entry.require("value", "42");
    const Csr csr{static_cast<uint32_t>(*entry.number("number", 0, 0xfff)), *entry.number("value", 0, UINT64_MAX),
                  writable_bits(entry)};
    if (!is_custom_csr(csr.number))
      entry.refuse("number", "this CSR number is not free for vendors; choose one in 0x7c0-0x8ff, 0xbc0-0xbff, "
                             "0xcc0-0xcff or 0xfc0-0xffe");
    if (std::ranges::count(device.csrs, csr.number, &Csr::number) != 0)
      entry.refuse("number", "this CSR is listed twice; remove one");
    if (device.csrs.size() == RVX_MAX_CSRS)
      entry.refuse("number", "there are too many CSRs; keep to " + std::to_string(RVX_MAX_CSRS));
    device.csrs.push_back(csr);
  }
}

void read_attachment(const Table &table, Device &device) {
  const auto section =
      table.table("attach", {"memory", "doorbell", "offset", "size", "map", "doorbell_map", "doorbell_offset"});
  if (!section)
    return;
  section->require("memory", "\"device.ram\"");
  section->require("doorbell", "\"doorbell.sock\"");
  device.attach = {section->path("memory", PathKind::Any), section->path("doorbell", PathKind::Any),
                   section->size("offset", 0, 1024 * gib).value_or(0),
                   section->size("size", mib, 1024 * gib).value_or(0)};
  if (device.attach->offset % RVX_PAGE_BYTES != 0)
    section->refuse("offset", "'offset' is not at the start of a page; write a multiple of 4096");
  device.attach->map = section->number("map", 0, uio_maps - 1);
  if (!section->has("doorbell_map") && !section->has("doorbell_offset"))
    return;
  section->require("doorbell_map", "1");
  device.attach->doorbell_register = {static_cast<unsigned>(*section->number("doorbell_map", 0, uio_maps - 1)),
                                      section->number("doorbell_offset", 0, UINT32_MAX).value_or(0)};
  if (device.attach->doorbell_register->offset % sizeof(uint32_t) != 0)
    section->refuse("doorbell_offset", "'doorbell_offset' is not that of a 32-bit register; write a multiple of 4");
}

/// `qemu` and `attach` only confirm what the section [attach] says already, by being there or not.
void read_backend(const Table &table, Device &device) {
  if (!table.has("backend"))
    return;
  const std::string written = *table.text("backend", PATH_MAX);
  const std::string name = lower_case(written);
  if (name == "qemu" && device.attach)
    table.refuse("backend", "the backend \"qemu\" starts its own device; write \"attach\", or remove [attach]");
  if (name == "attach" && !device.attach)
    table.refuse("backend", "the backend \"attach\" needs a section [attach] with 'memory' and 'doorbell'; add one");
  if (name == "qemu" || name == "attach" || name == "agent")
    return;
  if (name == "accel") {
    if (device.attach)
      table.refuse("backend", "the backend \"accel\" reaches its card through the kernel driver; remove [attach]");
    device.backend = Backend::Accel;
    device.card = table.path("card", PathKind::Any);
    return;
  }
  // Other bare words are kept for backends that later releases build in.
  if (name.find('/') == std::string::npos && name.find(".so") == std::string::npos)
    table.refuse(
        "backend",
        "unknown backend " + quote(written) +
            "; write \"qemu\", \"attach\", \"agent\", \"accel\" or the path of a library, such as \"./libmine.so\"");
  device.backend = Backend::Library;
  device.backend_library = table.folder_of("backend") / written;
}

Device read_device(std::string_view text, const std::filesystem::path &path,
                   std::span<const std::string_view> settings) {
  toml::table root = parse_toml(text);
  check_version(root);
  for (const std::string_view setting : settings)
    apply_setting(root, setting);
  const Table table(root, top_level_keys, path.parent_path());
  table.require("version", std::to_string(format_version));
  table.number("version", 1, format_version);

  Device device{.path = path};
  device.name = table.text("name").value_or(path.stem().string());
  device.vendor = table.text("vendor").value_or(device.vendor);
  device.platform_name = table.text("platform_name").value_or("");
  device.device_name = table.text("device_name").value_or("");
  device.version_text = table.text("version_text").value_or("");
  device.vendor_id = table.number("vendor_id", 0, UINT32_MAX).value_or(0);
  read_type(table, device);
  read_agent(root, table, device);
  read_topology(table, device);
  read_attachment(table, device);
  read_backend(table, device);
  if (table.has("card") && device.backend != Backend::Accel)
    table.refuse("card", "'card' names a node of the kernel driver; add backend = \"accel\", or remove it");
  const Cpu *cpu = read_cpu(table);
  read_instruction_set(table, cpu, device);
  read_timing(table, cpu, device);
  read_memory(table, device);
  read_mmu(table, device);
  read_memory_system(table, device);
  device.sysroot = table.path("sysroot", PathKind::Folder);
  device.toolchain = table.path("toolchain", PathKind::Folder);
  read_builtins(table, device);
  read_csrs(table, device);
  read_instructions(table, device);
  return device;
}

tl::expected<Device, Mistake> try_to_read(std::string_view text, const std::filesystem::path &path,
                                          std::span<const std::string_view> settings) {
  try {
    std::error_code ignored;
    return read_device(text, std::filesystem::absolute(path, ignored), settings);
  } catch (Mistake &mistake) {
    std::ranges::replace(mistake.message, '\n', ' ');
    return tl::unexpected(std::move(mistake));
  }
}

} // namespace

Result<Device> parse(std::string_view text, const std::filesystem::path &path,
                     std::span<const std::string_view> settings) {
  auto device = try_to_read(text, path, settings);
  if (device)
    return std::move(*device);
  // A setting can make another key wrong. So the one to name is the last without which this mistake goes away.
  const Mistake &mistake = device.error();
  for (size_t count = settings.size(); count-- > 0;)
    if (const auto before = try_to_read(text, path, settings.first(count));
        before || before.error().message != mistake.message)
      return failure("--set " + quote(settings[count]) + " on " + path.filename().string() + ": " + mistake.message);
  return failure(path.string() + ":" + std::to_string(mistake.line) + ": " + mistake.message);
}

} // namespace rvx::description
