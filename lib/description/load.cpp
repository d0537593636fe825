// From a preset's name or a path to a description.
#include "rvx/description/description.h"
#include "rvx/support/files.h"
#include "rvx/support/layout.h"
#include "rvx/support/options.h"
#include "rvx/support/text.h"

#include <algorithm>

namespace rvx::description {
namespace fs = std::filesystem;
namespace {

constexpr size_t largest_file = 1 << 20;
constexpr size_t most_devices = 16, most_settings = 256;

fs::path preset_folder() { return layout::share() / "devices"; }

bool is_file(const fs::path &path) {
  std::error_code ignored;
  return fs::exists(path, ignored) && !fs::is_directory(path, ignored);
}

Result<Device> load_file(const fs::path &path) {
  const std::string lines = options::settings();
  std::vector<std::string_view> settings;
  for (size_t start = 0, end = 0; start < lines.size(); start = end + 1) {
    end = std::min(lines.find('\n', start), lines.size());
    settings.push_back(std::string_view(lines).substr(start, end - start));
  }
  if (settings.size() > most_settings)
    return failure("--set is given too often; keep to " + std::to_string(most_settings) + " settings");
  Result<Device> device =
      read_file(path, largest_file).and_then([&](const std::string &text) { return parse(text, path, settings); });
  if (const options::DeviceType type = options::device_type(); device && type != options::DeviceType::Auto)
    device->is_gpu = type == options::DeviceType::Gpu;
  return device;
}

} // namespace

std::vector<std::string> presets() {
  std::vector<std::string> names;
  std::error_code ignored;
  for (const auto &entry : fs::directory_iterator(preset_folder(), ignored))
    if (entry.path().extension() == ".toml")
      names.push_back(entry.path().stem().string());
  std::ranges::sort(names);
  return names;
}

Result<Device> load(std::string_view preset_or_file) {
  if (preset_or_file.find('/') == std::string_view::npos)
    if (const fs::path preset = preset_folder() / (lower_case(preset_or_file) + ".toml"); is_file(preset))
      return load_file(preset);
  if (is_file(preset_or_file))
    return load_file(preset_or_file);

  std::string names;
  for (const std::string &name : presets())
    names += (names.empty() ? "" : ", ") + name;
  return failure(quote(preset_or_file) + " is neither a preset nor a description file; " +
                 (names.empty()
                      ? "the presets are missing from " + preset_folder().string() + ", so build or install again"
                      : "give a file's path or one of " + names));
}

Result<std::vector<Device>> load_list(std::string_view list) {
  // A file's name may have a comma in it.
  std::vector<std::string_view> names = is_file(list) ? std::vector{list} : split_list(list);
  if (names.empty())
    names.emplace_back(default_preset);
  if (names.size() > most_devices)
    return failure(std::to_string(names.size()) + " devices are too many; list at most " +
                   std::to_string(most_devices));

  std::vector<Device> devices;
  for (const std::string_view name : names) {
    auto device = load(name);
    if (!device)
      return failure(device.error());
    devices.push_back(std::move(*device));
  }
  return devices;
}

Result<std::vector<Device>> load_from_environment() { return load_list(options::device()); }

} // namespace rvx::description
