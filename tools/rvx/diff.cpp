#include "profile/comparison.h"
#include "profile/words.h"
#include "rvx/support/text.h"
#include "subcommand.h"

#include <CLI/CLI.hpp>
#include <charconv>

namespace rvx::tool {
namespace {

struct Request {
  std::string before, after;
  std::optional<Measure> measure;
  std::optional<double> threshold; ///< in percent
};

Measure parse_measure(const std::string &text) {
  static const std::map<std::string, Measure> measures{{"cycles", Measure::Cycles},
                                                       {"compute_cycles", Measure::ComputeCycles},
                                                       {"time", Measure::Time},
                                                       {"slots", Measure::Slots}};
  std::string key = lower_case(trimmed(text));
  std::ranges::replace_if(key, [](char c) { return c == '-' || c == ' '; }, '_');
  if (!measures.contains(key))
    throw CLI::ValidationError("--by", quote(text) + " is not cycles, compute_cycles, time or slots");
  return measures.at(key);
}

double parse_percentage(const std::string &text) {
  std::string_view number = trimmed(text);
  if (number.ends_with('%'))
    number = trimmed(number.substr(0, number.size() - 1));
  double value = 0;
  const auto [end, error] = std::from_chars(number.data(), number.data() + number.size(), value);
  if (error != std::errc() || end != number.data() + number.size() || !std::isfinite(value) || value < 0)
    throw CLI::ValidationError("--threshold", quote(text) + " is not a percentage of 0 or more, such as 5 or 2.5%");
  return value;
}

int compare_files(const Request &request) {
  Result<Profile> before = read_json(request.before), after = read_json(request.after);
  if (!before || !after)
    return fail(before ? after.error() : before.error());
  const Result<Comparison> comparison =
      compare({request.before, std::move(*before)}, {request.after, std::move(*after)}, request.measure);
  if (!comparison)
    return fail(comparison.error());
  std::cout << comparison->report << std::flush;

  int status = 0;
  for (const auto &[title, change] : comparison->changes)
    if (request.threshold && change > *request.threshold / 100)
      status = fail("regression: " + title + ": " + comparison->measure + " up by " + percent(change));
  return status;
}

Action declare(CLI::App &command) {
  static Request request;
  command.add_option("A", request.before, "A profile from `rvx prof --json`")->type_name("FILE")->required();
  command.add_option("B", request.after, "The one to compare with it")->type_name("FILE")->required();
  command
      .add_option_function<std::string>(
          "--by", [](const std::string &text) { request.measure = parse_measure(text); },
          "cycles, compute_cycles, time or slots. Without it: cycles; time if the clocks differ; slots for version 1")
      ->type_name("MEASURE");
  command
      .add_option_function<std::string>(
          "--threshold", [](const std::string &text) { request.threshold = parse_percentage(text); },
          "Fail if a kernel, or the total, costs more in B than in A by over this much")
      ->type_name("PERCENT");
  return [] { return compare_files(request); };
}

const Subcommand diff("diff", "Compare the profiles of two devices, or of two versions of a program",
                      "rvx diff --threshold 5 before.json after.json", declare);

} // namespace
} // namespace rvx::tool
