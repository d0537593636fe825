#include "launch/fault_report.h"

#include "base/clock.h"
#include "base/settings.h"
#include "memory/svm.h"
#include "rvx/compiler/checks.h"
#include "rvx/kernel/races.h"

#include <algorithm>
#include <bit>
#include <sstream>

namespace rvx::umd {
namespace {

/// Addresses below this come from a null pointer and an offset.
constexpr uint64_t null_region_bytes = 1 << 20;
/// No 32-bit index reaches this far from its buffer.
constexpr uint64_t wild_distance = uint64_t{1} << 36;

struct NamedRange {
  compiler::CheckRange range;
  std::string name;

  uint64_t distance_to(uint64_t address) const {
    if (address < range.begin)
      return range.begin - address;
    return address - range.begin < range.bytes ? 0 : address - range.begin - range.bytes + 1;
  }
};

std::string describe_position(uint64_t address, const NamedRange &object, const std::string &if_inside) {
  const uint64_t begin = object.range.begin, bytes = object.range.bytes;
  std::string place = if_inside;
  if (address < begin)
    place = std::to_string(begin - address) + " bytes before the start of ";
  else if (address - begin >= bytes)
    place = std::to_string(address - begin - bytes) + " bytes past the end of ";
  return place + object.name + ", " + std::to_string(bytes) + " bytes";
}

/// The local memory and the stack of the hart that faulted. They lie far from every buffer.
std::vector<NamedRange> hart_memory(const Device &device, const rvxFault &fault) {
  rvxHartMemory memory{};
  if (rvxDeviceGetHartMemory(&memory, fault.cluster, fault.core, device.kmd) != RVX_SUCCESS)
    return {};
  return {{{memory.local_memory, device.target.local_memory_bytes}, "the core's local memory"},
          {{memory.stack, device.target.stack_bytes}, "the core's private memory"}};
}

/// The launch's own memory first, so that it wins a tie.
std::vector<NamedRange> known_memory(const Launch &launch, const Context &context) {
  std::vector<NamedRange> known;
  for (const MemoryArgument &argument : launch.memory)
    if (argument.buffer)
      known.push_back({{argument.address, argument.size},
                       "argument " + std::to_string(argument.index) + ", `" +
                           launch.kernel->info.arguments[argument.index].name + "`"});
  if (const Allocation &globals = launch.kernel->program.globals())
    known.push_back({{globals.place().address, globals.size()}, "the program-scope variables"});
  for (const SvmRange &svm : all_svm(context))
    known.push_back({{svm.address, svm.size}, "an SVM allocation"});
  return known;
}

std::string describe_neighbourhood(const Launch &launch, const Context &context, const rvxFault &fault,
                                   uint64_t address) {
  if (launch.code->contains(address))
    return "in the kernel's code or constants";
  std::vector<NamedRange> known = known_memory(launch, context);
  for (const NamedRange &own : hart_memory(launch.device(), fault))
    if (own.distance_to(address) <= wild_distance)
      known.push_back(own);
  const auto nearest = std::ranges::min_element(known, {}, [&](const auto &each) { return each.distance_to(address); });
  if (nearest == known.end())
    return "and the kernel has no buffers";
  const char *hint = nearest->distance_to(address) > wild_distance ? "; a pointer of the host's, or an unset one?" : "";
  return describe_position(address, *nearest, std::to_string(address - nearest->range.begin) + " bytes into ") + hint;
}

std::string hex(uint64_t value) { return (std::ostringstream() << "0x" << std::hex << value).str(); }

/// Null if the check did not know the object's name.
const char *object_name(const Launch &launch, const compiler::CheckFailure &failure) {
  const std::string &elf = launch.code->code().elf;
  return failure.name != 0 && failure.name < elf.size() ? &elf[failure.name] : nullptr;
}

std::string describe_work_item(const Launch &launch, uint64_t linear) {
  const compiler::Size3 &size = launch.device_grid().local_size;
  return "work-item " + describe_place({linear % size[0], linear / size[0] % size[1], linear / size[0] / size[1]});
}

/// "a race: work-item (1, 0, 0) reads at byte 0 of local variable `t`, which work-item (0, 0, 0) wrote at program.cl:3,
/// with no barrier in between".
std::string describe_race(const Launch &launch, const rvxFault &fault, const compiler::CheckFailure &failure) {
  using kernel::AccessKind;
  const auto race = std::bit_cast<kernel::Race>(failure.bytes);
  const auto verb = [](AccessKind kind, const std::string &read, const std::string &write) {
    const bool is_atomic = kind == AccessKind::AtomicRead || kind >= AccessKind::AtomicWrite;
    return (is_atomic ? " atomically " : " ") + (kind < AccessKind::Write ? read : write);
  };
  // The two accesses are in one module, so the fault's address has the high bits that the earlier one lacks.
  const std::string line =
      launch.code->source_line(fault.pc + static_cast<int32_t>(race.earlier_place - static_cast<uint32_t>(fault.pc)));
  const char *name = object_name(launch, failure);
  return "a race: " + describe_work_item(launch, failure.work_item) + verb(race.kind, "reads", "writes") + " at byte " +
         std::to_string(failure.address - failure.object_begin) + " of " + (name ? name : "local memory") + ", which " +
         describe_work_item(launch, race.earlier_item) + verb(race.earlier_kind, "read", "wrote") +
         (line.empty() ? "" : " at " + line) + ", with no barrier in between";
}

std::string describe_checked_access(const Launch &launch, const Context &context, const rvxFault &fault,
                                    const compiler::CheckFailure &failure) {
  const char *name = object_name(launch, failure);
  const bool is_named = name != nullptr;
  const NamedRange object{{failure.object_begin, failure.object_bytes}, is_named ? name : "an allocation"};
  if (!is_named && failure.object_bytes == 0)
    return "outside every allocation";
  // The check knows only what lies below the address, which may have nothing to do with it.
  if (!is_named && object.distance_to(failure.address) > wild_distance)
    return describe_neighbourhood(launch, context, fault, failure.address);
  const uint64_t offset = failure.address - failure.object_begin, alignment = uint64_t{1} << failure.alignment_log2;
  if (offset >= failure.object_bytes || failure.bytes > failure.object_bytes - offset)
    return describe_position(failure.address, object, "across the end of ");
  return describe_position(failure.address, object, std::to_string(offset) + " bytes into ") +
         (failure.address % alignment != 0
              ? ": misaligned, since the access needs a multiple of " + std::to_string(alignment)
              : ", which is read-only");
}

/// A failed check, such as "work-item (3, 0, 0) writes 4 bytes, 0 bytes past the end of argument 1, `out`, 1024 bytes",
/// or else an abort of the kernel's own.
std::string describe_abort(const Launch &launch, const Context &context, const rvxFault &fault) {
  using compiler::CheckKind;
  const auto failure = std::bit_cast<compiler::CheckFailure>(fault.detail);
  if (failure.kind < CheckKind::Read || failure.kind > CheckKind::Race)
    return "the kernel aborted";
  if (failure.kind == CheckKind::Race)
    return describe_race(launch, fault, failure);
  const auto work_item = [&](uint64_t linear) { return describe_work_item(launch, linear); };
  if (failure.kind == CheckKind::Barrier)
    return work_item(failure.work_item) + " waits at a barrier that " + work_item(failure.address) + " does not reach";
  return work_item(failure.work_item) + (failure.kind == CheckKind::Read ? " reads " : " writes ") +
         std::to_string(failure.bytes) + " bytes, " + describe_checked_access(launch, context, fault, failure);
}

const char *kind_of(const rvxFault &fault) {
  switch (fault.cause) {
  case RVX_FAULT_LOAD:
    return "invalid read";
  case RVX_FAULT_STORE:
    return "invalid write";
  case RVX_FAULT_READ_ONLY:
    return "write to read-only memory";
  case RVX_FAULT_MISALIGNED:
    return "misaligned atomic or access";
  case RVX_FAULT_STACK_OVERFLOW:
    return "stack overflow";
  case RVX_FAULT_TIMEOUT:
    return "timeout";
  case RVX_FAULT_FETCH:
  case RVX_FAULT_ILLEGAL_INSTRUCTION:
  case RVX_FAULT_BREAKPOINT:
    return "trap";
  default:
    return "abort or failed check";
  }
}

std::string describe_cause(const Launch &launch, const Context &context, const rvxFault &fault) {
  switch (fault.cause) {
  case RVX_FAULT_LOAD:
  case RVX_FAULT_STORE:
  case RVX_FAULT_READ_ONLY:
  case RVX_FAULT_MISALIGNED:
    return std::string(kind_of(fault)) + " at address " + hex(fault.address) + ", " +
           (fault.address < null_region_bytes ? "through a null pointer"
                                              : describe_neighbourhood(launch, context, fault, fault.address));
  case RVX_FAULT_FETCH:
    return "jump to address " + hex(fault.address) + ", which holds no code";
  case RVX_FAULT_ILLEGAL_INSTRUCTION:
    return "illegal instruction for " + launch.device().target.isa + " at address " + hex(fault.pc);
  case RVX_FAULT_STACK_OVERFLOW:
    return "stack overflow at address " + hex(fault.address) + "; a core has " +
           std::to_string(launch.device().target.stack_bytes) + " bytes of stack";
  case RVX_FAULT_TIMEOUT:
    return (std::ostringstream() << "timeout: stopped after " << settings().timeout_ns / double{second_ns}
                                 << " s (RVX_TIMEOUT)")
        .str();
  case RVX_FAULT_BREAKPOINT:
    return "trap: it ran into a breakpoint or code that must not be reached";
  default:
    return describe_abort(launch, context, fault);
  }
}

std::string describe_source(const LoadedKernel &code, const rvxFault &fault) {
  std::string line = code.source_line(fault.pc);
  if (line.empty()) // in a helper without lines, such as memcpy
    line = code.source_line(fault.return_address - 1);
  return line.empty() ? "" : " at " + line;
}

/// The application's groups that have work-items in the group that the device ran.
std::string describe_groups(const Launch &launch, const rvxFault &fault) {
  const compiler::Size3 &ran = launch.device_grid().local_size, &given = launch.grid.local_size;
  compiler::Size3 first = launch.whole_grid().first_group, last = first;
  for (size_t i = 0; i < first.size(); ++i) {
    first[i] += fault.group[i] * ran[i] / given[i];
    last[i] += std::min(((fault.group[i] + 1) * ran[i] - 1) / given[i], launch.grid.groups[i] - 1);
  }
  return describe_place(first) + (last == first ? "" : " or one up to " + describe_place(last));
}

} // namespace

std::string describe_place(const compiler::Size3 &place) {
  return "(" + std::to_string(place[0]) + ", " + std::to_string(place[1]) + ", " + std::to_string(place[2]) + ")";
}

std::string classify_fault(const Launch &launch, const rvxFault &fault) {
  return "kernel `" + launch.name() + "` failed" + describe_source(*launch.code, fault) + ": " + kind_of(fault);
}

std::string describe_fault(const Launch &launch, const Context &context, const rvxFault &fault) {
  std::ostringstream text;
  text << "kernel `" << launch.name() << "` failed" << describe_source(*launch.code, fault) << ", in work-group "
       << describe_groups(launch, fault) << " on cluster " << fault.cluster << ", core " << fault.core << ": "
       << describe_cause(launch, context, fault);
  return text.str();
}

} // namespace rvx::umd
