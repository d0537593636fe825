#include "fields.h"

#include <algorithm>

namespace rvx::tool {
namespace {

constexpr int trace_version = 1;
constexpr double ns_per_us = 1e3;

} // namespace

std::string to_trace(const Profile &profile) {
  const std::vector<Span> &spans = profile.spans;
  Json events = Json::array();
  std::map<std::string, size_t> processes;
  std::map<std::pair<size_t, std::string>, size_t> tracks;
  // In this format, "ph" is the kind of event: M names a process or a track, and X is a span, in microseconds.
  const auto name_event = [&](const char *what, size_t process, size_t track, const std::string &name) {
    events.push_back({{"ph", "M"}, {"name", what}, {"pid", process}, {"tid", track}, {"args", {{"name", name}}}});
  };
  const uint64_t origin = spans.empty() ? 0 : std::ranges::min(spans, {}, &Span::start_ns).start_ns;
  for (const Span &span : spans) {
    const size_t next_id = processes.size() + tracks.size() + 1;
    const auto [process, new_process] = processes.try_emplace(span.process, next_id);
    if (new_process)
      name_event("process_name", process->second, 0, span.process);
    const auto [track, new_track] = tracks.try_emplace({process->second, span.track}, next_id + new_process);
    if (new_track)
      name_event("thread_name", process->second, track->second, span.track);
    events.push_back({{"ph", "X"},
                      {"name", span.name},
                      {"pid", process->second},
                      {"tid", track->second},
                      {"ts", (span.start_ns - origin) / ns_per_us},
                      {"dur", (span.end_ns - span.start_ns) / ns_per_us}});
  }
  return Json{{"traceEvents", events}, {"displayTimeUnit", "ns"}, {"metadata", {{"version", trace_version}}}}.dump() +
         "\n";
}

} // namespace rvx::tool
