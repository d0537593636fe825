#include "parse_timing.h"

#include "quantity.h"
#include "spelling.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace rvx::description {
namespace {

constexpr double least_clock_hz = 1e6, most_clock_hz = 1e11, nanoseconds_in_a_second = 1e9;
constexpr unsigned least_datapath_bits = 32, most_datapath_bits = 8192, most_prefetch_lines = 64;
constexpr double most_cache_bytes_per_cycle = 4096, least_memory_bytes_per_cycle = 0.01,
                 most_memory_bytes_per_cycle = 1e6;
constexpr std::string_view cache_keys[most_cache_levels] = {"l1", "l2", "l3", "l4"};

/// The value of a key that has a unit. `wanted` is the cure, for one that `parse` refuses or that is out of range.
template <typename Parse>
std::optional<double> quantity(const Table &table, std::string_view key, Parse parse, double least, double most,
                               const std::string &wanted) {
  const std::optional<std::string> text = table.number_with_unit(key, wanted);
  if (!text)
    return {};
  const std::optional<double> value = parse(*text);
  if (!value || *value < least || *value > most)
    table.refuse(key, quote(key) + " cannot be " + quote(*text) + "; write " + wanted);
  return value;
}

/// Rounded to whole cycles, since nanoseconds seldom give those.
std::optional<unsigned> cycles(const Table &table, std::string_view key, const Timing &timing, unsigned least = 1) {
  const auto value = quantity(
      table, key, [&](std::string_view text) { return parse_cycles(text, timing.clock_hz, true); }, least,
      most_cost_cycles,
      "from " + std::to_string(least) + " to " + std::to_string(most_cost_cycles) + " cycles, such as 20 or \"12 ns\"");
  return value ? std::optional<unsigned>(std::lround(*value)) : std::nullopt;
}

void read_core(const Table &table, Timing &timing) {
  if (const auto hertz = quantity(table, "clock", parse_hertz, least_clock_hz, most_clock_hz,
                                  "a frequency from 1 MHz to 100 GHz with its unit, such as \"1.6 GHz\""))
    timing.clock_hz = std::llround(*hertz);
  const auto parse_width = [](std::string_view text) {
    const auto bits = parse_bits(text);
    return bits && std::exp2(std::round(std::log2(*bits))) == *bits ? bits : std::nullopt;
  };
  if (const auto bits = quantity(table, "datapath_width", parse_width, least_datapath_bits, most_datapath_bits,
                                 "the bits as a power of two from 32 to 8192, such as 128"))
    timing.datapath_bits = static_cast<unsigned>(*bits);
  timing.issue_width = table.number("issue_width", 1, most_issue_width).value_or(timing.issue_width);
  timing.window = table.number("window", 0, most_window).value_or(timing.window);
  timing.mispredict_penalty = cycles(table, "mispredict_penalty", timing, 0).value_or(timing.mispredict_penalty);
}

void read_costs(const Table &table, Timing &timing) {
  const auto classes = table.table("cost", instruction_class_keys);
  for (size_t kind = 0; classes && kind < instruction_classes; ++kind)
    if (const auto cost = classes->table(instruction_class_keys[kind], {"latency", "occupancy"}))
      timing.costs[static_cast<InstructionClass>(kind)] = read_cost(*cost, timing);
}

std::optional<Sharing> read_sharing(const Table &section) {
  if (section.is_flag("shared"))
    return *section.flag("shared") ? Sharing::Device : Sharing::Private;
  const auto written = section.text("shared");
  if (!written)
    return {};
  for (const auto &[name, sharing] :
       {std::pair{"private", Sharing::Private}, {"cluster", Sharing::Cluster}, {"device", Sharing::Device}})
    if (lower_case(*written) == name)
      return sharing;
  section.refuse("shared", "'shared' cannot be " + quote(*written) + "; write \"private\", \"cluster\" or \"device\"");
}

/// `nearer` is the level before this one, or null.
void read_cache(const Table &section, const std::string &name, const Timing &timing, const Cache *nearer,
                Cache &cache) {
  cache.bytes = section.size("size", 0, most_cache_bytes).value_or(cache.bytes);
  cache.line_bytes = section.size("line", least_line_bytes, most_line_bytes).value_or(cache.line_bytes);
  cache.ways = section.number("ways", 1, most_ways).value_or(cache.ways);
  cache.latency = cycles(section, "latency", timing).value_or(cache.latency);
  cache.sharing = read_sharing(section).value_or(cache.sharing);
  if (!nearer && section.has("bandwidth"))
    section.refuse("bandwidth", "the bandwidth of l1 is that of the core's loads and stores; remove it, and set "
                                "'datapath_width' or the 'occupancy' of [cost.vector_load]");
  if (const auto bytes = quantity(
          section, "bandwidth",
          [&](std::string_view text) { return parse_bytes_per_cycle(text, timing.clock_hz, true); }, 1,
          most_cache_bytes_per_cycle, "from 1 to 4096 bytes in a cycle, such as 32 or \"50 GB/s\""))
    cache.bytes_per_cycle = std::lround(*bytes);

  if (!std::has_single_bit(cache.line_bytes))
    section.refuse("line", name + " cannot have lines of " + size_text(cache.line_bytes) +
                               "; write a power of two, such as " + std::to_string(std::bit_floor(cache.line_bytes)));
  if (nearer && cache.line_bytes < nearer->line_bytes)
    section.refuse("line", name + " cannot have shorter lines than the level before it; write at least " +
                               std::to_string(nearer->line_bytes) + ", or shorten that level's");
  if (nearer && cache.sharing < nearer->sharing)
    section.refuse("shared", name + " cannot be less shared than the level before it; remove 'shared', or change it "
                                    "in that level too");
}

/// Null if `cache` is a whole number of sets, and else what is wrong with it.
std::optional<std::string> misfit(const std::string &name, const Cache &cache) {
  const uint64_t set_bytes = uint64_t{cache.line_bytes} * cache.ways;
  if (cache.bytes % set_bytes == 0)
    return {};
  return name + " cannot hold " + size_text(cache.bytes) + " in " + std::to_string(cache.ways) + " ways of " +
         std::to_string(cache.line_bytes) + "-byte lines; make its 'size' a multiple of " + size_text(set_bytes) +
         ", such as " + size_text((cache.bytes / set_bytes + 1) * set_bytes) + ", or change its 'ways'";
}

void read_caches(const Table &table, Timing &timing) {
  const std::vector<Cache> defaults = std::exchange(timing.caches, {});
  for (size_t level = 0; level < most_cache_levels; ++level) {
    const std::string name(cache_keys[level]);
    const auto section = table.table(name, {"size", "line", "ways", "latency", "shared", "bandwidth"});
    if (section && section->size("size", 0, most_cache_bytes) == 0)
      continue;
    const bool follows_a_gap = timing.caches.size() < level;
    if (section && follows_a_gap)
      table.refuse(name, "there is no " + std::string(cache_keys[level - 1]) + " before " + name +
                             "; give that level a 'size', or this one a 'size' of 0");
    if (!section && (follows_a_gap || level >= defaults.size()))
      continue;

    if (level >= defaults.size()) {
      section->require("size", "\"4 MiB\"");
      section->require("latency", "40");
    }
    Cache cache = level < defaults.size() ? defaults[level] : Cache{.ways = 16, .sharing = Sharing::Device};
    // What a level does not state follows the level before it, so that one key is enough to change that one.
    const Cache *nearer = level == 0 ? nullptr : &timing.caches.back();
    if (nearer) {
      cache.line_bytes = std::max(cache.line_bytes, nearer->line_bytes);
      cache.sharing = std::max(cache.sharing, nearer->sharing);
    }
    if (section)
      read_cache(*section, name, timing, nearer, cache);
    if (const auto problem = misfit(name, cache)) {
      if (!section)
        table.refuse(cache_keys[level - 1], *problem);
      section->refuse(section->has("size") ? "size" : "ways", *problem);
    }
    timing.caches.push_back(cache);
  }
}

void read_main_memory(const Table &table, Timing &timing) {
  const auto hertz = static_cast<double>(timing.clock_hz);
  timing.misses_in_flight =
      table.number("misses_in_flight", 1, most_misses_in_flight).value_or(timing.misses_in_flight);
  timing.prefetch_lines = table.number("prefetch_lines", 0, most_prefetch_lines).value_or(timing.prefetch_lines);
  // A bare number could as well be meant in nanoseconds as in cycles, so these two need their units.
  if (const auto latency = quantity(
          table, "memory_latency", [&](std::string_view text) { return parse_cycles(text, hertz, false); }, 1,
          most_cost_cycles, "a time of 1 to 10000 cycles with its unit, such as \"100 ns\" or \"160 cycles\""))
    timing.memory_latency_ns = *latency * nanoseconds_in_a_second / hertz;
  if (const auto bytes = quantity(
          table, "memory_bandwidth", [&](std::string_view text) { return parse_bytes_per_cycle(text, hertz, false); },
          least_memory_bytes_per_cycle, most_memory_bytes_per_cycle,
          "0.01 to 1000000 bytes in a cycle with the unit, such as \"10.6 GB/s\" or \"8 bytes/cycle\""))
    timing.memory_bytes_per_second = std::llround(*bytes * hertz);
}

} // namespace

CostOverride read_cost(const Table &section, const Timing &timing) {
  return {cycles(section, "latency", timing), cycles(section, "occupancy", timing)};
}

const Cpu *read_cpu(const Table &table) {
  const std::string written = table.text("cpu").value_or(std::string(generic_cpu));
  std::string name = lower_case(written);
  std::ranges::replace_if(name, [](char letter) { return letter == '_' || letter == ' '; }, '-');
  if (name == generic_cpu)
    return nullptr;
  if (const auto found = std::ranges::find(cpus(), name, &Cpu::name); found != cpus().end())
    return &*found;

  std::vector<std::string_view> names;
  std::string list;
  std::string_view guess;
  for (const Cpu &cpu : cpus()) {
    names.push_back(cpu.name);
    list += (list.empty() ? "" : ", ") + std::string(cpu.name);
    if (cpu.name.ends_with("-" + name)) // without the vendor's name
      guess = cpu.name;
  }
  if (guess.empty())
    guess = closest(name, names);
  table.refuse("cpu", "unknown cpu " + quote(written) + "; write " +
                          (guess.empty() ? "" : quote(guess) + " if you meant that, or else ") + "one of " + list);
}

void read_timing(const Table &table, const Cpu *cpu, Device &device) {
  device.cpu = cpu ? cpu->name : "";
  device.states_caches =
      table.has("cpu") || std::ranges::any_of(cache_keys, [&](std::string_view key) { return table.has(key); });
  device.timing = default_timing(cpu ? cpu->name : generic_cpu).value();
  read_core(table, device.timing); // first, since other keys' units need the clock
  read_costs(table, device.timing);
  read_caches(table, device.timing);
  read_main_memory(table, device.timing);
}

} // namespace rvx::description
