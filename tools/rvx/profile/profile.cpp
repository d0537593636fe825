#include "profile.h"

#include "rvx/compiler/compiler.h"
#include "rvx/support/files.h"
#include "rvx/support/text.h"

#include <algorithm>

namespace rvx::tool {

const std::string *SourceFile::line(uint32_t number) const {
  const auto found = text->find(number);
  return found == text->end() ? nullptr : &found->second;
}

const compiler::LineRow *Code::row_at(uint64_t address) const {
  auto row = std::ranges::upper_bound(rows, address, {}, &compiler::LineRow::address);
  return row != rows.begin() && (--row)->line != 0 && row->file < files.size() ? &*row : nullptr;
}

Result<compiler::Disassembly> Code::disassemble() const {
  return read_file(elf)
      .and_then([](const std::string &bytes) {
        return compiler::disassemble(bytes).map_error([](const compiler::Error &error) { return error.log; });
      })
      .map_error([](const std::string &why) { return "cannot disassemble the code: " + std::string(trimmed(why)); });
}

Share &Share::operator+=(const Share &other) {
  slots += other.slots;
  cycles += other.cycles;
  hart_compute_cycles += other.hart_compute_cycles;
  return *this;
}

std::string_view KernelCost::bound() const {
  const auto most = std::ranges::max_element(timing.cycles_by_bound);
  return *most == 0 ? "" : bound_names[most - timing.cycles_by_bound];
}

double KernelCost::fraction(const Share &share) const {
  if (has_cycles())
    return share.cycles / timing.cycles;
  return share.slots == 0 ? 0 : static_cast<double>(share.slots) / std::max(counters.slots, share.slots);
}

std::vector<LineCost> costs_by_line(const std::vector<Listing> &listings) {
  std::map<std::tuple<std::string, std::string, uint32_t>, LineCost> by_place;
  for (const Listing &listing : listings)
    for (const auto &[address, share] : listing.by_address)
      if (const compiler::LineRow *row = listing.code->row_at(address)) {
        const SourceFile &file = listing.code->files[row->file];
        by_place.try_emplace({file.name, file.key, row->line}, LineCost{file, row->line}).first->second.share += share;
      }
  std::vector<LineCost> lines;
  for (auto &[place, line] : by_place)
    lines.push_back(std::move(line));
  // The complement sorts an unsigned count in descending order.
  std::ranges::sort(lines, {}, [](const LineCost &each) {
    return std::tuple(-each.share.cycles, ~each.share.slots, each.file.name, each.line, each.file.key);
  });
  return lines;
}

bool has_measured_cycles(const Profile &profile) {
  return std::ranges::any_of(profile.kernels, &KernelCost::measured_cycles);
}

void add_modelled_costs(Profile &measured, const Profile &modelled) {
  for (KernelCost &kernel : measured.kernels) {
    const auto twin = std::ranges::find_if(modelled.kernels, [&](const KernelCost &each) {
      return each.name == kernel.name && each.number == kernel.number && each.launches == kernel.launches;
    });
    if (kernel.has_cycles() || twin == modelled.kernels.end())
      continue;
    kernel.counters = twin->counters;
    kernel.timing = twin->timing;
    kernel.modelled_ns = twin->modelled_ns;
    kernel.listings = twin->listings;
  }
  if (std::ranges::all_of(measured.kernels, &KernelCost::has_cycles))
    measured.why_uncounted.clear();
  else
    measured.why_uncounted = !modelled.why_uncounted.empty() ? modelled.why_uncounted
                                                             : "the run under the model did not have the same launches";
}

void give_titles(std::vector<KernelCost> &kernels) {
  std::map<std::string, size_t> uses;
  for (const KernelCost &kernel : kernels)
    ++uses[kernel.name];
  for (KernelCost &kernel : kernels)
    kernel.title = uses[kernel.name] == 1 ? kernel.name : kernel.name + " #" + std::to_string(kernel.number);
}

} // namespace rvx::tool
