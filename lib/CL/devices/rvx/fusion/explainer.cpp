#include "fusion/explainer.h"

#include "base/settings.h"
#include "launch/observer.h"

namespace rvx::umd {
namespace {

/// Such as "`blur` reads argument 1, `from`, at program.cl:7".
std::string describe(const fusion::Access &access, const std::string &kernel, const compiler::KernelInfo &info) {
  std::string text = "`" + kernel + (access.writes ? "` writes " : "` reads ");
  if (access.variable_bytes != 0)
    text += "a variable of " + std::to_string(access.variable_bytes) + " bytes";
  else
    text += "argument " + std::to_string(access.argument) + ", `" + info.arguments[access.argument].name + "`";
  return access.place.empty() ? text : text + ", at " + access.place;
}

template <typename DescribeSite>
std::string with_sites(const fusion::Refusal &refusal, DescribeSite describe_site) {
  std::string text(refusal.reason);
  for (const fusion::Site &site : refusal.sites)
    if (site)
      text.append(text.size() == refusal.reason.size() ? ": " : ", and ").append(describe_site(site));
  return text;
}

} // namespace

bool Explainer::is_wanted() {
  return std::ranges::any_of(observers(), &Observer::wants_fusion_reasons) && settings().fusion != options::Fusion::Off;
}

void Explainer::launched(const Launch &first, const Launch &last, std::string_view reason) {
  if (!is_wanted_)
    return;
  if (last_) {
    std::string text(reason.empty() ? separator_ : reason);
    if (text.empty())
      text = why_not_merged(*last_, remember(first));
    for (const auto &observer : observers())
      observer->not_fused(last_->name, first.name(), text.empty() ? if_legal_ : text);
  }
  last_ = remember(last);
  separator_.clear();
  if_legal_ = not_repeated_enough;
}

void Explainer::kept_apart(const Launch *launch, std::string_view reason) {
  if (launch)
    launched(*launch, *launch, reason);
  if (is_wanted_ && !reason.empty())
    separator_ = reason;
}

void Explainer::window_ended(std::string_view reason) {
  if (is_wanted_ && separator_.empty())
    separator_ = reason;
}

void Explainer::window_ran_out(std::string_view reason) { if_legal_ = reason; }

std::string Explainer::spell(const fusion::Refusal &refusal, std::span<const Command> run) const {
  if (!is_wanted_)
    return "";
  return with_sites(refusal, [&](const fusion::Site &site) {
    const Launch &launch = *run[site.statement].launch();
    return describe(*site.access, launch.name(), launch.kernel->info);
  });
}

Explainer::Remembered Explainer::remember(const Launch &launch) const {
  return {launch.name(), launch.kernel->analysis(), statement_of(launch, context_, nullptr), launch.arguments};
}

std::string Explainer::why_not_merged(const Remembered &first, const Remembered &second) const {
  // This saves the analysis of most kernels that never merge.
  if (first.statement.grid != second.statement.grid)
    return std::string(fusion::sizes_differ);
  const std::array launches{&first, &second};
  std::array statements{first.statement, second.statement};
  std::array<fusion::Footprint, 2> footprints;
  for (size_t index = 0; index < launches.size(); ++index) {
    const fusion::Summary &summary = launches[index]->analysis->peek();
    if (!summary.obstacle.empty())
      return "`" + launches[index]->name + "` is never fused: " + summary.obstacle;
    footprints[index] = fusion::evaluate(summary, statements[index].grid, launches[index]->arguments);
    complete_statement(statements[index], summary, footprints[index]);
  }
  const fusion::Plan plan = fusion::make_plan(statements, {}, limits_of(device_, false));
  if (plan.refusals.empty())
    return "";
  return with_sites(plan.refusals.front(), [&](const fusion::Site &site) {
    const Remembered &launch = *launches[site.statement];
    return describe(*site.access, launch.name, launch.analysis->source().info);
  });
}

} // namespace rvx::umd
