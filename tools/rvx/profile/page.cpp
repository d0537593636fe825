// The page of `rvx prof --html`.
#include "html.h"
#include "page_assets.h"

namespace rvx::tool {
namespace {

/// The sections of the other kernels start closed, so that a page with hundreds opens quickly.
constexpr size_t kernels_open = 8;

void write_bound(Html &html, size_t bound) {
  html << "<i class='swatch bound" << bound << "'></i>" << bound_names[bound];
}

void write_table(Html &html, const Profile &profile) {
  double total_ns = 0;
  for (const KernelCost &kernel : profile.kernels)
    total_ns += kernel.modelled_ns;
  html << "<div class='kernels'><table><thead><tr><th class='name'>kernel<th>launches<th>cycles<th>time<th>share"
          "<th class='words'>bound by</thead>\n";
  for (size_t index = 0; index < profile.kernels.size(); ++index) {
    const KernelCost &kernel = profile.kernels[index];
    html << "<tr><td class='name'><a href='#kernel" << index << "'>" << kernel.title << "</a><td>"
         << grouped(kernel.launches);
    if (!kernel.has_cycles()) {
      html << "<td>-<td>-<td>-<td class='words'>-\n";
      continue;
    }
    const double fraction = kernel.modelled_ns / total_ns;
    html << "<td>" << grouped(kernel.timing.cycles) << "<td>" << duration(kernel.modelled_ns)
         << "<td class='share' style='--heat:" << fixed(fraction, 3) << "'>" << percent(fraction)
         << "<td class='words'>";
    write_bound(html, bound_index(kernel));
    html << "\n";
  }
  html << "</table></div>\n";
}

void write_figures(Html &html, const KernelCost &kernel, const ModelledDevice &device) {
  const rvxLaunchTiming &timing = kernel.timing;
  const auto figure = [&](std::string_view name, std::string_view value) {
    html << "<div><dt>" << name << "<dd>" << value << "</div>";
  };
  html << "<dl>";
  if (kernel.has_cycles()) {
    figure("cycles", grouped(timing.cycles));
    figure("compute cycles", grouped(timing.compute_cycles));
    figure("time", duration(kernel.modelled_ns));
    figure("harts", std::to_string(timing.harts) + " of " + std::to_string(device.harts));
    for (size_t level = 0; level < device.cache_levels; ++level)
      figure("L" + std::to_string(level + 1) + " misses", grouped(timing.cache_misses[level]));
    figure("memory read", scaled(timing.memory_bytes_read, "B"));
    figure("memory written", scaled(timing.memory_bytes_written, "B"));
  }
  figure("launches", grouped(kernel.launches));
  if (kernel.counters.instructions != 0) {
    figure("instructions", grouped(kernel.counters.instructions));
    figure("slots", grouped(kernel.counters.slots));
  }
  html << "</dl>\n";
}

void write_bounds(Html &html, const rvxLaunchTiming &timing) {
  constexpr double least_shown = 0.0005; // rounds to 0.1%
  std::multimap<double, size_t, std::greater<>> bounds;
  for (size_t bound = 0; bound < RVX_BOUND_COUNT; ++bound)
    if (const double fraction = static_cast<double>(timing.cycles_by_bound[bound]) / timing.cycles;
        fraction >= least_shown)
      bounds.emplace(fraction, bound);
  html << "<div class='bounds'>";
  for (const auto &[fraction, bound] : bounds)
    html << "<i class='bound" << bound << "' style='flex-grow:" << 100 * fraction << "'></i>";
  html << "</div><p class='legend'>";
  for (const auto &[fraction, bound] : bounds) {
    html << "<span>";
    write_bound(html, bound);
    html << " " << percent(fraction) << "</span>";
  }
  html << "</p>\n";
}

void write_kernel(Html &html, const Profile &profile, size_t index) {
  const KernelCost &kernel = profile.kernels[index];
  const ModelledDevice &device = profile.devices[kernel.device];
  html << "<details id='kernel" << index << "'" << std::string_view(index < kernels_open ? " open" : "")
       << "><summary><h2>" << kernel.title << "</h2>";
  if (profile.devices.size() > 1)
    html << " on " << device.name;
  html << "</summary>\n";
  write_figures(html, kernel, device);
  if (kernel.has_cycles())
    write_bounds(html, kernel.timing);
  for (const Listing &listing : kernel.listings)
    if (!listing.by_address.empty())
      write_listing(html, kernel, listing);
  html << "</details>\n";
}

void write_not_fused(Html &html, const Profile &profile) {
  html << "<details open><summary><h2>Launches that were not fused</h2></summary><div class='kernels'><table><thead>"
          "<tr><th class='name'>first<th class='name'>second<th>times<th class='name'>reason</thead>\n";
  for (const auto &[pair, count] : profile.not_fused)
    html << "<tr><td class='name'>" << get<0>(pair) << "<td class='name'>" << get<1>(pair) << "<td>" << grouped(count)
         << "<td class='name'>" << get<2>(pair) << "\n";
  html << "</table></div></details>\n";
}

} // namespace

std::string to_page(const Profile &profile, const std::string &command) {
  constexpr size_t longest_title = 60, longest_command = 200;
  Html html;
  html << "<!DOCTYPE html>\n<html lang='en'><head><meta charset='utf-8'>\n"
          "<meta http-equiv='Content-Security-Policy' "
          "content=\"default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
          "<meta name='viewport' content='width=device-width, initial-scale=1'>\n<title>Profile of "
       << shortened(command, longest_title) << "</title>\n<style>" << page_style << "</style></head>\n"
       << "<body><header><h1>Profile</h1><p><code>" << shortened(command, longest_command) << "</code></p>\n";
  for (const ModelledDevice &device : profile.devices)
    html << "<p>" << describe(device) << "</p>\n";
  html << "<p class='notice'>";
  if (profile.kernels.empty())
    html << "No kernel was launched.";
  else if (std::ranges::any_of(profile.kernels, &KernelCost::has_cycles))
    html << model_notice;
  if (!profile.why_uncounted.empty())
    html << " Costs were not counted: " << profile.why_uncounted;
  html << "</p></header>\n<section class='overview'>\n";
  for (size_t device = 0; device < profile.devices.size(); ++device)
    write_roofline(html, profile, device);
  if (!profile.kernels.empty())
    write_table(html, profile);
  html << "</section>\n";
  for (size_t index = 0; index < profile.kernels.size(); ++index)
    write_kernel(html, profile, index);
  if (!profile.not_fused.empty())
    write_not_fused(html, profile);
  html << "<script>" << page_script << "</script></body></html>\n";
  return html.page();
}

} // namespace rvx::tool
