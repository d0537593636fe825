// What `rvx prof` prints.
#include "rvx/support/text.h"
#include "words.h"

#include <algorithm>
#include <iomanip>
#include <sstream>

namespace rvx::tool {
namespace {

constexpr size_t lines_shown = 3, longest_line = 72;
constexpr int percent_width = 8;
constexpr double ns_per_ms = 1e6;

std::string or_dash(uint64_t count) { return count == 0 ? "-" : std::to_string(count); }

std::string table_of(const Profile &profile) {
  Table table;
  table.add_column("kernel", Table::Align::Left);
  for (const char *heading : {"launches", "cycles", "compute cycles", "time", "slots", "host ms"})
    table.add_column(heading);
  table.add_column("bound by", Table::Align::Left);
  for (const KernelCost &kernel : profile.kernels)
    table.add_row({kernel.title, std::to_string(kernel.launches), or_dash(kernel.timing.cycles),
                   or_dash(kernel.timing.compute_cycles), kernel.has_cycles() ? duration(kernel.modelled_ns) : "-",
                   or_dash(kernel.counters.slots), fixed(kernel.nanoseconds / ns_per_ms, 2),
                   kernel.has_cycles() ? std::string(kernel.bound()) : "-"});
  return table.text();
}

std::string table_of_measurements(const Profile &profile) {
  Table table;
  table.add_column("kernel", Table::Align::Left);
  for (const char *heading : {"measured cycles", "modelled cycles", "measured / modelled"})
    table.add_column(heading);
  for (const KernelCost &kernel : profile.kernels)
    if (const uint64_t measured = kernel.measured_cycles)
      table.add_row({kernel.title, std::to_string(measured), or_dash(kernel.timing.cycles),
                     kernel.has_cycles() ? fixed(static_cast<double>(measured) / kernel.timing.cycles, 2) : "-"});
  return table.text();
}

void print_notes(std::ostream &out, const KernelCost &kernel, const Profile &profile) {
  const ModelledDevice &device = profile.devices[kernel.device];
  out << "\n" << printable(kernel.title + (profile.devices.size() > 1 ? " on " + device.name : "")) << "\n";
  for (const std::string &remark : kernel.remarks)
    out << "  " << printable(remark) << "\n";
  out << "  compile time: "
      << (kernel.compile_seconds == 0 ? "none, as it was in the cache" : fixed(kernel.compile_seconds, 2) + " s")
      << "\n";
  if (const rvxCounters &counters = kernel.counters; counters.instructions != 0)
    out << "  " << counters.instructions << " instructions, " << counters.bytes_loaded << " bytes loaded, "
        << counters.bytes_stored << " stored\n";
  if (kernel.has_cycles())
    out << "  cache misses: " << describe_misses(kernel, device) << "; memory: " << kernel.timing.memory_bytes_read
        << " bytes read, " << kernel.timing.memory_bytes_written << " written\n";

  std::vector<LineCost> lines = costs_by_line(kernel.listings);
  lines.resize(std::min(lines.size(), lines_shown));
  for (const auto &[file, line, share] : lines) {
    out << std::setw(percent_width) << percent(kernel.fraction(share))
        << (kernel.has_cycles() ? " of cycles at " : " of slots at ") << printable(file.name) << ":" << line;
    if (const std::string *text = file.line(line))
      out << "  " << printable(shortened(trimmed(*text), longest_line));
    out << "\n";
  }
}

} // namespace

std::string to_report(const Profile &profile) {
  if (profile.kernels.empty())
    return "rvx: no kernel was launched\n";
  std::ostringstream out;
  out << "\n" << table_of(profile);
  if (has_measured_cycles(profile))
    out << "\n" << table_of_measurements(profile);
  for (const KernelCost &kernel : profile.kernels)
    print_notes(out, kernel, profile);
  if (!profile.not_fused.empty())
    out << "\nnot fused\n";
  for (const auto &[pair, count] : profile.not_fused)
    out << "  " << printable(get<0>(pair) + ", " + get<1>(pair)) << " (" << count << "x): " << printable(get<2>(pair))
        << "\n";
  if (std::ranges::any_of(profile.kernels, &KernelCost::has_cycles)) {
    out << "\n" << model_notice << "\n";
    if (has_measured_cycles(profile))
      out << measured_notice << "\n";
    for (const ModelledDevice &device : profile.devices)
      out << "  " << printable(describe(device)) << "\n";
  }
  if (!profile.why_uncounted.empty())
    out << "\nrvx: costs were not counted: " << profile.why_uncounted << "\n";
  return out.str();
}

} // namespace rvx::tool
