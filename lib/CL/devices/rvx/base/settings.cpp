#include "base/settings.h"

namespace rvx::umd {
namespace {

compiler::VectorizeMode vectorize_mode() {
  switch (options::vectorize()) {
  case options::Vectorize::Loop:
    return compiler::VectorizeMode::Loop;
  case options::Vectorize::Off:
    return compiler::VectorizeMode::Off;
  default:
    return compiler::VectorizeMode::Auto;
  }
}

Settings read_settings() {
  const bool debug = options::debug(), exporting = !options::export_folder().empty();
  return {.vectorize = vectorize_mode(),
          // The debugger and the exporter both want the kernels as they were written.
          .fusion = debug || exporting ? options::Fusion::Off : options::fusion(),
          .timeout_ns = static_cast<uint64_t>(options::timeout().count()),
          // Checked and debugged code is not optimised for speed, so it has no use for facts.
          .specialize = options::specialize() && !debug && !options::check(),
          // A check table holds addresses, and an exported launch runs at other ones.
          .check = options::check() && !exporting,
          // A debugger would stop in the extra runs too.
          .verify = options::verify() && !debug,
          .debug = debug,
          .model_event_times = options::event_times() == options::EventTimes::Model};
}

} // namespace

const Settings &settings() {
  static const Settings read = read_settings();
  return read;
}

} // namespace rvx::umd
