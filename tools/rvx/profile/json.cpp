// A stored profile. docs/profiling.md lists its keys, and a key never changes its meaning.
#include "fields.h"
#include "rvx/support/files.h"

#include <algorithm>

namespace rvx::tool {
namespace {

constexpr uint64_t format_version = 2, first_version_with_cycles = 2;

Json lines_of(const KernelCost &kernel) {
  Json lines = Json::array();
  for (const auto &[file, line, share] : costs_by_line(kernel.listings)) {
    lines.push_back(
        {{"file", file.name}, {"line", line}, {"cycles", static_cast<uint64_t>(share.cycles)}, {"slots", share.slots}});
    if (const std::string *text = file.line(line))
      lines.back()["text"] = *text;
  }
  return lines;
}

Json assembly_of(const Listing &listing) {
  const Code &code = *listing.code;
  const Result<compiler::Disassembly> disassembly = code.disassemble();
  if (!disassembly)
    return {{"remark", code.remark}, {"error", disassembly.error()}};
  Json instructions = Json::array();
  for (const compiler::DecodedInstruction &instruction : *disassembly) {
    const auto share = listing.by_address.find(instruction.address);
    if (share == listing.by_address.end())
      continue;
    instructions.push_back({{"address", instruction.address},
                            {"text", instruction.text},
                            {"slots", share->second.slots},
                            {"cycles", share->second.cycles},
                            {"hart_compute_cycles", share->second.hart_compute_cycles}});
    if (const compiler::LineRow *row = code.row_at(instruction.address))
      instructions.back().update({{"file", code.files[row->file].name}, {"line", row->line}});
  }
  return {{"remark", code.remark}, {"instructions", instructions}};
}

Json json_of(const KernelCost &kernel, const ModelledDevice &device, bool with_assembly) {
  const rvxLaunchTiming &timing = kernel.timing;
  Json object{{"name", kernel.name},
              {"id", kernel.id},
              {"number", kernel.number},
              {"device", kernel.device},
              {"launches", kernel.launches}};
  write_fields(object, timing_fields, timing);
  if (kernel.measured_cycles != 0)
    object["measured_cycles"] = kernel.measured_cycles;
  object["modelled_nanoseconds"] = kernel.modelled_ns;
  object["bound"] = kernel.bound();
  object["cycles_by_bound"] = Json::object();
  for (size_t bound = 0; bound < RVX_BOUND_COUNT; ++bound)
    if (timing.cycles_by_bound[bound] != 0)
      object["cycles_by_bound"][std::string(bound_names[bound])] = timing.cycles_by_bound[bound];
  object["cache_misses"] = std::vector(timing.cache_misses, timing.cache_misses + device.cache_levels);
  object["harts"] = timing.harts;
  write_fields(object, counter_fields, kernel.counters);
  object["nanoseconds"] = kernel.nanoseconds;
  object["lanes"] = kernel.lanes;
  object["remarks"] = kernel.remarks;
  object["compile_seconds"] = kernel.compile_seconds;
  object["lines"] = lines_of(kernel);
  if (with_assembly)
    for (const Listing &listing : kernel.listings)
      object["assembly"].push_back(assembly_of(listing));
  return object;
}

KernelCost kernel_from(const Json &object, uint64_t version) {
  KernelCost kernel{.name = object.at("name"), .launches = count_at(object, "launches")};
  add_fields(kernel.counters, counter_fields, object);
  if (version < first_version_with_cycles)
    return kernel;
  kernel.id = object.at("id");
  kernel.number = count_at(object, "number");
  kernel.modelled_ns = object.at("modelled_nanoseconds");
  add_fields(kernel.timing, timing_fields, object);
  for (size_t bound = 0; bound < RVX_BOUND_COUNT; ++bound)
    if (const std::string name(bound_names[bound]); object.at("cycles_by_bound").contains(name))
      kernel.timing.cycles_by_bound[bound] = count_at(object.at("cycles_by_bound"), name);
  return kernel;
}

Result<Profile> profile_from(const Json &all) {
  if (!all.is_object() || !all.contains("version") || !all.contains("kernels") || !all["kernels"].is_array())
    return failure("this is not a profile; make one with `rvx prof --json`");
  const uint64_t version = count_at(all, "version");
  if (version < 1 || version > format_version)
    return failure("the profile has version " + std::to_string(version) +
                   ", and pocl-rvx " RVX_VERSION " reads versions 1 to " + std::to_string(format_version));
  Profile profile{.why_uncounted = all.value("uncounted", "")};
  if (version >= first_version_with_cycles)
    for (const Json &device : all.at("devices"))
      profile.devices.push_back(device_from(device));
  for (const Json &kernel : all["kernels"])
    profile.kernels.push_back(kernel_from(kernel, version));
  give_titles(profile.kernels);
  return profile;
}

} // namespace

std::string to_json(const Profile &profile, bool with_assembly) {
  Json all{{"version", format_version},
           {"notice", model_notice},
           {"devices", Json::array()},
           {"kernels", Json::array()},
           {"not_fused", Json::array()}};
  for (const ModelledDevice &device : profile.devices) {
    all["devices"].push_back({{"name", device.name}, {"cpu", device.cpu}, {"settings", device.settings}});
    write_fields(all["devices"].back(), device_fields, device);
  }
  for (const KernelCost &kernel : profile.kernels)
    all["kernels"].push_back(json_of(kernel, profile.devices[kernel.device], with_assembly));
  for (const auto &[pair, count] : profile.not_fused)
    all["not_fused"].push_back(
        {{"first", get<0>(pair)}, {"second", get<1>(pair)}, {"reason", get<2>(pair)}, {"count", count}});
  if (!profile.why_uncounted.empty())
    all["uncounted"] = profile.why_uncounted;
  return all.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

Result<Profile> read_json(const std::filesystem::path &file) {
  const Result<std::string> text = read_file(file);
  if (!text)
    return failure(text.error());
  const auto name_file = [&](const std::string &reason) { return file.string() + ": " + reason; };
  try {
    return profile_from(Json::parse(*text)).map_error(name_file);
  } catch (const Json::parse_error &error) {
    return failure(name_file("this is not JSON, from byte " + std::to_string(error.byte) +
                             " on; make a profile with `rvx prof --json`"));
  } catch (const std::exception &error) {
    return failure(name_file(std::string("the profile is damaged: ") + error.what()));
  }
}

} // namespace rvx::tool
