#include "fault_report.h"

#include "options.h"
#include "rvx/compiler/checks.h"
#include "svm.h"

#include <algorithm>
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

std::string describe_neighbourhood(const Launch &launch, const Context &context, uint64_t address) {
  if (launch.code->holds(address))
    return "in the kernel's code or constants";
  const std::vector<NamedRange> known = known_memory(launch, context);
  const auto nearest = std::ranges::min_element(known, {}, [&](const auto &each) { return each.distance_to(address); });
  if (nearest == known.end())
    return "and the kernel has no buffers";
  const auto &[begin, bytes] = nearest->range;
  std::string place = std::to_string(address - begin) + " bytes into ";
  if (address < begin)
    place = std::to_string(begin - address) + " bytes before the start of ";
  else if (address - begin >= bytes)
    place = std::to_string(address - begin - bytes) + " bytes past the end of ";
  const char *hint = nearest->distance_to(address) > wild_distance ? "; a pointer of the host's, or an unset one?" : "";
  return place + nearest->name + ", " + std::to_string(bytes) + " bytes" + hint;
}

std::string hex(uint64_t value) { return (std::ostringstream() << "0x" << std::hex << value).str(); }

std::string describe_cause(const Launch &launch, const Context &context, const rvxFault &fault) {
  const auto access = [&](const std::string &what) {
    const std::string at = what + " at address " + hex(fault.address) + ", ";
    return at + (fault.address < null_region_bytes ? "through a null pointer"
                                                   : describe_neighbourhood(launch, context, fault.address));
  };
  switch (fault.cause) {
  case RVX_FAULT_LOAD:
    return access("invalid read");
  case RVX_FAULT_STORE:
    return access("invalid write");
  case RVX_FAULT_READ_ONLY:
    return access("write to read-only memory");
  case RVX_FAULT_MISALIGNED:
    return access("misaligned atomic or access");
  case RVX_FAULT_FETCH:
    return "jump to address " + hex(fault.address) + ", which holds no code";
  case RVX_FAULT_ILLEGAL_INSTRUCTION:
    return "illegal instruction for " + launch.space->device().target.isa + " at address " + hex(fault.pc);
  case RVX_FAULT_STACK_OVERFLOW:
    return "stack overflow at address " + hex(fault.address) + "; a core has " +
           std::to_string(launch.space->device().target.stack_bytes) + " bytes of stack";
  case RVX_FAULT_TIMEOUT:
    return (std::ostringstream() << "timeout: stopped after " << options().timeout_ns / 1e9 << " s (RVX_TIMEOUT)")
        .str();
  case RVX_FAULT_BREAKPOINT:
    return "trap: it ran into a breakpoint or code that must not be reached";
  default: {
    const std::string check =
        compiler::describe_check_failure(fault.detail, launch.code->code(), launch.grid.local_size);
    return check.empty() ? "the kernel aborted" : check;
  }
  }
}

std::string describe_source(const LoadedKernel &code, const rvxFault &fault) {
  std::string line = code.source_line(fault.pc);
  if (line.empty()) // in a helper without lines, such as memcpy
    line = code.source_line(fault.return_address - 1);
  return line.empty() ? "" : " at " + line;
}

} // namespace

std::string describe_fault(const Launch &launch, const Context &context, const rvxFault &fault) {
  const compiler::Size3 first = launch.grid.whole().first_group;
  std::ostringstream text;
  text << "kernel `" << launch.name() << "` failed" << describe_source(*launch.code, fault) << ", in work-group ("
       << first[0] + fault.group[0] << ", " << first[1] + fault.group[1] << ", " << first[2] + fault.group[2]
       << ") on cluster " << fault.cluster << ", core " << fault.core << ": " << describe_cause(launch, context, fault);
  return text.str();
}

} // namespace rvx::umd
