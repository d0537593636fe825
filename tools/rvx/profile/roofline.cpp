// A roofline plots speed against the work done for each byte of memory traffic. Memory's bandwidth gives the sloping
// roof, and the harts' peak the flat one.
#include "html.h"

#include <cmath>

namespace rvx::tool {
namespace {

// In the picture's own units, which are pixels at its full size.
constexpr double width = 760, height = 420, left = 84, right = width - 16, top = 16, bottom = height - 48;
constexpr double least_radius = 4, most_radius = 11, character_width = 6.8, label_height = 14;
constexpr size_t longest_label = 24;
constexpr double ns_per_second = 1e9;

struct Point {
  size_t index; ///< in the profile
  double intensity, speed, modelled_ns;
};

/// A logarithmic axis over whole powers of ten.
struct Axis {
  Axis(double least, double most, double from, double to)
      : first(std::floor(std::log10(least / margin))), last(std::ceil(std::log10(most * margin))), from(from), to(to) {}

  double at(double value) const { return from + (to - from) * (std::log10(value) - first) / (last - first); }

  static constexpr double margin = 1.5;
  int first, last;
  double from, to;
};

struct Box {
  double x, y, width, height;

  bool overlaps(const Box &other) const {
    return x < other.x + other.width && other.x < x + width && y < other.y + other.height && other.y < y + height;
  }
};

void write_axes(Html &html, const Axis &x, const Axis &y) {
  for (int power = x.first; power <= x.last; ++power) {
    const double value = std::pow(10, power), at = x.at(value);
    html << "<path class='grid' d='M" << at << " " << top << "V" << bottom << "'/><text class='tick' x='" << at
         << "' y='" << bottom + 18 << "' text-anchor='" << std::string_view(power == x.last ? "end" : "middle") << "'>"
         << (power < 0 ? fixed(value, -power) : grouped(value)) << "</text>\n";
  }
  for (int power = y.first; power <= y.last; ++power) {
    const double at = y.at(std::pow(10, power));
    const int thousands = std::clamp(power / 3, 0, 4);
    html << "<path class='grid' d='M" << left << " " << at << "H" << right << "'/><text class='tick' x='" << left - 8
         << "' y='" << at + 4 << "' text-anchor='end'>" << grouped(std::pow(10, power - 3 * thousands)) << " "
         << std::string_view(" kMGT").substr(thousands, 1) << "</text>\n";
  }
  html << "<text x='" << (left + right) / 2 << "' y='" << height - 6
       << "' text-anchor='middle'>operations for each byte to or from memory</text>\n"
       << "<text transform='translate(20 " << (top + bottom) / 2
       << ") rotate(-90)' text-anchor='middle'>operations a second</text>\n";
}

void write_roofs(Html &html, const Axis &x, const Axis &y, double bandwidth, double peak) {
  const double start = std::max(std::pow(10, x.first), std::pow(10, y.first) / bandwidth);
  const double x0 = x.at(start), y0 = y.at(start * bandwidth), x1 = x.at(peak / bandwidth), y1 = y.at(peak);
  const double degrees = std::atan2(y1 - y0, x1 - x0) * 180 / std::numbers::pi;
  html << "<path class='under' d='M" << x0 << " " << bottom << "V" << y0 << "L" << x1 << " " << y1 << "H" << right
       << "V" << bottom << "Z'/><path class='roof' d='M" << x0 << " " << y0 << "L" << x1 << " " << y1 << "H" << right
       << "'/>\n<text class='tick' x='" << right - 6 << "' y='" << y1 - 7 << "' text-anchor='end'>peak "
       << scaled(peak, "op/s") << " on 32-bit numbers</text>\n<text class='tick' transform='translate(" << x1 << " "
       << y1 << ") rotate(" << degrees << ")' x='-36' y='-14' text-anchor='end'>memory " << scaled(bandwidth, "B/s")
       << "</text>\n";
}

/// The first place around the dot that is inside the plot and free. A label that finds none is left to the tooltip.
std::optional<Box> place_label(const Box &dot, double length, const std::vector<Box> &taken) {
  const double middle_x = dot.x + (dot.width - length) / 2, middle_y = dot.y + (dot.height - label_height) / 2;
  const double before = dot.x - length - 3, behind = dot.x + dot.width + 3;
  const double above = dot.y - label_height - 1, below = dot.y + dot.height + 1;
  for (const auto &[x, y] : {std::pair(behind, middle_y), std::pair(middle_x, below), std::pair(before, middle_y),
                             std::pair(middle_x, above), std::pair(behind, below), std::pair(before, below)}) {
    const Box box{x, y, length, label_height};
    if (x >= left && x + length <= right && y >= top && y + label_height <= bottom &&
        std::ranges::none_of(taken, [&](const Box &other) { return box.overlaps(other); }))
      return box;
  }
  return std::nullopt;
}

void write_points(Html &html, const Profile &profile, const std::vector<Point> &points, const Axis &x, const Axis &y) {
  const double longest = std::ranges::max(points, {}, &Point::modelled_ns).modelled_ns;
  std::vector<Box> taken; // the dots, then the labels
  for (const Point &point : points) {
    const double radius = least_radius + (most_radius - least_radius) * std::sqrt(point.modelled_ns / longest);
    taken.push_back({x.at(point.intensity) - radius, y.at(point.speed) - radius, 2 * radius, 2 * radius});
  }
  for (size_t i = 0; i < points.size(); ++i) {
    const Point &point = points[i];
    const KernelCost &kernel = profile.kernels[point.index];
    const std::string label = shortened(kernel.title, longest_label);
    html << "<a href='#kernel" << point.index << "'><title>" << kernel.title << ": " << scaled(point.speed, "op/s")
         << ", " << fixed(point.intensity, 2) << " operations a byte, bound by " << kernel.bound()
         << "</title><circle class='bound" << bound_index(kernel) << "' cx='" << x.at(point.intensity) << "' cy='"
         << y.at(point.speed) << "' r='" << taken[i].width / 2 << "'/>";
    if (const std::optional<Box> box = place_label(taken[i], label.size() * character_width, taken)) {
      html << "<text class='label' x='" << box->x + box->width / 2 << "' y='" << box->y + label_height - 3
           << "' text-anchor='middle'>" << label << "</text>";
      taken.push_back(*box);
    }
    html << "</a>\n";
  }
}

} // namespace

void write_roofline(Html &html, const Profile &profile, size_t device) {
  const double bandwidth = profile.devices[device].memory_bytes_per_second;
  const double peak = profile.devices[device].operations_per_second, ridge = peak / bandwidth;
  std::vector<Point> points;
  std::vector<double> intensities{ridge / 10, ridge * 10}, speeds{peak / 10, peak};
  for (size_t index = 0; index < profile.kernels.size(); ++index) {
    const KernelCost &kernel = profile.kernels[index];
    if (kernel.device != device || !kernel.has_cycles())
      continue;
    // A logarithmic axis has no place for 0.
    const double operations = std::max<uint64_t>(kernel.timing.operations, 1);
    const double bytes = std::max<uint64_t>(kernel.timing.memory_bytes_read + kernel.timing.memory_bytes_written, 1);
    points.push_back({index, operations / bytes, operations / kernel.modelled_ns * ns_per_second, kernel.modelled_ns});
    intensities.push_back(points.back().intensity);
    speeds.push_back(points.back().speed);
  }
  if (points.empty() || !(peak > 0 && bandwidth > 0))
    return;
  const Axis x(std::ranges::min(intensities), std::ranges::max(intensities), left, right);
  const Axis y(std::ranges::min(speeds), std::ranges::max(speeds), bottom, top);

  html << "<figure><svg viewBox='0 0 " << width << " " << height << "' aria-label='Roofline'>\n";
  write_axes(html, x, y);
  write_roofs(html, x, y, bandwidth, peak);
  write_points(html, profile, points, x, y);
  html << "</svg><figcaption>Roofline of " << profile.devices[device].name
       << ". A larger dot takes more time, and its colour is what bounds it.</figcaption></figure>\n";
}

} // namespace rvx::tool
