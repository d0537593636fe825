#include "rvx/description/core_keys.h"

#include "rvx/description/description.h"

namespace rvx::description {

std::string core_keys(const Timing &timing) {
  const Timing usual = default_timing(timing.cpu).value_or(Timing{});
  std::string text;
  const auto add = [&](const std::string &key, std::optional<unsigned> value, std::optional<unsigned> otherwise) {
    if (value != otherwise)
      text += key + " = " + std::to_string(*value) + "\n";
  };
  add("datapath_width", timing.datapath_bits, usual.datapath_bits);
  add("issue_width", timing.issue_width, usual.issue_width);
  add("window", timing.window, usual.window);
  add("mispredict_penalty", timing.mispredict_penalty, usual.mispredict_penalty);
  for (const auto &[kind, cost] : timing.costs) {
    const std::string name = "cost." + std::string(instruction_class_keys[static_cast<size_t>(kind)]);
    add(name + ".latency", cost.latency, {});
    add(name + ".occupancy", cost.occupancy, {});
  }
  return text;
}

Result<Timing> timing_with_keys(std::string_view cpu, std::string_view keys) {
  const Timing usual = default_timing(cpu).value_or(*default_timing());
  if (keys.empty())
    return usual;
  const std::string rest =
      "\nversion = " + std::to_string(format_version) + "\nisa = 'rv64gc'\ncpu = '" + usual.cpu + "'";
  return parse(std::string(keys) + rest, "timing").map([](const Device &device) { return device.timing; });
}

} // namespace rvx::description
