// The JSON keys of the plain numbers. The driver's records and a stored profile use the same ones.
#pragma once

#include "profile.h"

#include <nlohmann/json.hpp>

namespace rvx::tool {

using Json = nlohmann::ordered_json;

template <typename T>
using Field = std::pair<const char *, uint64_t T::*>;

inline constexpr Field<rvxCounters> counter_fields[] = {{"instructions", &rvxCounters::instructions},
                                                        {"slots", &rvxCounters::slots},
                                                        {"bytes_loaded", &rvxCounters::bytes_loaded},
                                                        {"bytes_stored", &rvxCounters::bytes_stored}};

inline constexpr Field<rvxLaunchTiming> timing_fields[] = {
    {"cycles", &rvxLaunchTiming::cycles},
    {"compute_cycles", &rvxLaunchTiming::compute_cycles},
    {"memory_bytes_read", &rvxLaunchTiming::memory_bytes_read},
    {"memory_bytes_written", &rvxLaunchTiming::memory_bytes_written},
    {"operations", &rvxLaunchTiming::operations},
    {"float_operations", &rvxLaunchTiming::float_operations},
    {"mispredicted_branches", &rvxLaunchTiming::mispredicted_branches}};

inline constexpr Field<ModelledDevice> device_fields[] = {
    {"harts", &ModelledDevice::harts},
    {"vlen", &ModelledDevice::vlen},
    {"clock_hz", &ModelledDevice::clock_hz},
    {"cache_levels", &ModelledDevice::cache_levels},
    {"memory_bytes_per_second", &ModelledDevice::memory_bytes_per_second},
    {"operations_per_second", &ModelledDevice::operations_per_second}};

/// Throws unless the key has a count. The library's own conversion would take -1 and 0.5 too.
inline uint64_t count_at(const Json &object, const std::string &key) {
  if (!object.contains(key) || !object[key].is_number_unsigned())
    throw std::invalid_argument("`" + key + "` is missing, or is not a whole number");
  return object[key];
}

template <typename T, size_t N>
void add_fields(T &sums, const Field<T> (&fields)[N], const Json &object) {
  for (const auto &[key, member] : fields)
    sums.*member += count_at(object, key);
}

template <typename T, size_t N>
void write_fields(Json &object, const Field<T> (&fields)[N], const T &values) {
  for (const auto &[key, member] : fields)
    object[key] = values.*member;
}

inline ModelledDevice device_from(const Json &object) {
  ModelledDevice device{object.at("name"), object.at("cpu"), object.at("settings")};
  add_fields(device, device_fields, object);
  return device;
}

} // namespace rvx::tool
