#include "comparison.h"

#include "words.h"

#include <algorithm>

namespace rvx::tool {
namespace {

/// One of the two is null for a kernel that only the other side has.
struct Pair {
  const KernelCost *before = nullptr, *after = nullptr;
};

std::string name_of(Measure measure) {
  constexpr const char *names[] = {"cycles", "compute cycles", "time", "slots"};
  return names[static_cast<size_t>(measure)];
}

double value_of(const KernelCost *kernel, Measure measure) {
  if (!kernel)
    return 0;
  switch (measure) {
  case Measure::Cycles:
    return kernel->timing.cycles;
  case Measure::ComputeCycles:
    return kernel->timing.compute_cycles;
  case Measure::Time:
    return kernel->modelled_ns;
  default:
    return kernel->counters.slots;
  }
}

bool has(const Profile &profile, Measure measure) {
  return std::ranges::all_of(profile.kernels, [&](const KernelCost &kernel) { return value_of(&kernel, measure) > 0; });
}

bool is_version_1(const Profile &profile) { return !profile.kernels.empty() && profile.kernels.front().id.empty(); }

void add_to(KernelCost &sum, const KernelCost &kernel) {
  sum.launches += kernel.launches;
  sum.counters.slots += kernel.counters.slots;
  sum.timing.cycles += kernel.timing.cycles;
  sum.timing.compute_cycles += kernel.timing.compute_cycles;
  sum.modelled_ns += kernel.modelled_ns;
}

KernelCost total_of(const Profile &profile) {
  KernelCost total{.title = "total"};
  for (const KernelCost &kernel : profile.kernels)
    add_to(total, kernel);
  return total;
}

/// Version 1 has one row for all kernels of a name, so what is compared with it must too.
void join_namesakes(Profile &profile) {
  std::map<std::string, KernelCost> by_name;
  for (const KernelCost &kernel : profile.kernels)
    add_to(by_name.try_emplace(kernel.name, KernelCost{.name = kernel.name, .title = kernel.name}).first->second,
           kernel);
  profile.kernels.clear();
  for (auto &[name, kernel] : by_name)
    profile.kernels.push_back(std::move(kernel));
}

/// Kernels pair up by name. Among several of one name, unchanged ones pair first, and the rest in their order.
std::vector<Pair> pair_up(const Profile &before, const Profile &after) {
  std::map<std::string, std::array<std::vector<const KernelCost *>, 2>> by_name;
  for (const KernelCost &kernel : before.kernels)
    by_name[kernel.name][0].push_back(&kernel);
  for (const KernelCost &kernel : after.kernels)
    by_name[kernel.name][1].push_back(&kernel);

  std::vector<Pair> pairs;
  for (auto &[name, sides] : by_name) {
    for (auto &side : sides)
      std::ranges::sort(side, {}, &KernelCost::number);
    std::vector<const KernelCost *> changed, &others = sides[1];
    for (const KernelCost *kernel : sides[0])
      if (const auto same = std::ranges::find(others, kernel->id, &KernelCost::id); same != others.end()) {
        pairs.push_back({kernel, *same});
        others.erase(same);
      } else {
        changed.push_back(kernel);
      }
    for (size_t i = 0; i < std::max(changed.size(), others.size()); ++i)
      pairs.push_back({i < changed.size() ? changed[i] : nullptr, i < others.size() ? others[i] : nullptr});
  }
  return pairs;
}

Measure default_measure(const Profile &before, const Profile &after) {
  if (!has(before, Measure::Cycles) || !has(after, Measure::Cycles))
    return Measure::Slots;
  std::set<uint64_t> clocks;
  for (const Profile *profile : {&before, &after})
    for (const ModelledDevice &device : profile->devices)
      clocks.insert(device.clock_hz);
  return clocks.size() > 1 ? Measure::Time : Measure::Cycles;
}

/// Infinite if the first side has nothing, and 0 if neither has.
double change_of(const Pair &pair, Measure measure) {
  const double before = value_of(pair.before, measure), after = value_of(pair.after, measure);
  return before == after ? 0 : (after - before) / before;
}

/// "3", or "3 -> 4" if the sides differ.
std::string one_or_both(const Pair &pair, std::string (*text_of)(const KernelCost &)) {
  const std::string before = text_of(pair.before ? *pair.before : *pair.after);
  const std::string after = text_of(pair.after ? *pair.after : *pair.before);
  return before == after ? before : before + " -> " + after;
}

std::string title_of(const Pair &pair) {
  return one_or_both(pair, [](const KernelCost &kernel) { return kernel.title; });
}

std::vector<std::string> row_of(const Pair &pair, const std::vector<Measure> &shown) {
  std::vector<std::string> cells{
      title_of(pair), one_or_both(pair, [](const KernelCost &kernel) { return std::to_string(kernel.launches); })};
  for (const Measure measure : shown) {
    for (const KernelCost *kernel : {pair.before, pair.after}) {
      const double value = value_of(kernel, measure);
      cells.push_back(!kernel ? "-" : measure == Measure::Time ? duration(value) : fixed(value, 0));
    }
    const double change = change_of(pair, measure);
    const bool is_new = change > 0 && value_of(pair.before, measure) == 0;
    cells.push_back(is_new ? "only in B" : !pair.after ? "only in A" : (change > 0 ? "+" : "") + percent(change));
  }
  if (shown.front() != Measure::Slots)
    cells.push_back(one_or_both(pair, [](const KernelCost &kernel) { return std::string(kernel.bound()); }));
  return cells;
}

std::string table_of(const std::vector<Pair> &pairs, Measure measure) {
  const std::vector shown = measure == Measure::Time ? std::vector{Measure::Cycles, measure} : std::vector{measure};
  Table table;
  table.add_column("kernel", Table::Align::Left);
  table.add_column("launches");
  for (const Measure each : shown)
    for (const std::string &heading : {name_of(each) + " A", name_of(each) + " B", std::string("change")})
      table.add_column(heading);
  if (measure != Measure::Slots)
    table.add_column("bound by", Table::Align::Left);
  for (const Pair &pair : pairs)
    table.add_row(row_of(pair, shown));
  return table.text();
}

std::string heading_of(const char *letter, const Side &side) {
  std::string text = letter + (": " + printable(side.name)) + "\n";
  for (const ModelledDevice &device : side.profile.devices)
    text += "  " + printable(describe(device)) + "\n";
  return is_version_1(side.profile) ? text + "  a profile of version 1, which has slots and no cycles\n" : text;
}

} // namespace

Result<Comparison> compare(Side before, Side after, std::optional<Measure> wanted) {
  const Measure measure = wanted.value_or(default_measure(before.profile, after.profile));
  for (const Side *side : {&before, &after}) {
    if (!side->profile.why_uncounted.empty())
      return failure(side->name + ": its costs were not counted: " + printable(side->profile.why_uncounted));
    if (side->profile.kernels.empty())
      return failure(side->name + ": no kernel was launched, so there is nothing to compare");
    if (!has(side->profile, measure))
      return failure(side->name + " has no " + name_of(measure) +
                     (measure == Measure::Slots ? "" : "; use --by slots, or profile the program again"));
  }
  Comparison comparison{.report = heading_of("A", before) + heading_of("B", after), .measure = name_of(measure)};
  if (is_version_1(before.profile) || is_version_1(after.profile))
    for (Side *side : {&before, &after})
      join_namesakes(side->profile);

  std::vector<Pair> pairs = pair_up(before.profile, after.profile);
  std::ranges::sort(pairs, {}, [&](const Pair &pair) {
    return std::pair(-std::max(value_of(pair.before, measure), value_of(pair.after, measure)), title_of(pair));
  });
  const KernelCost totals[] = {total_of(before.profile), total_of(after.profile)};
  pairs.push_back({&totals[0], &totals[1]});

  comparison.report += "\n" + table_of(pairs, measure);
  if (measure != Measure::Slots)
    comparison.report += "\n" + std::string(model_notice) + "\n";
  for (const Pair &pair : pairs)
    if (pair.before && pair.after)
      comparison.changes.emplace_back(printable(title_of(pair)), change_of(pair, measure));
  return comparison;
}

} // namespace rvx::tool
