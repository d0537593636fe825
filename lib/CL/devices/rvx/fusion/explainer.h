#pragma once

#include "base/settings.h"
#include "launch/observer.h"

namespace rvx::umd {

/// Tells the observers why each launch of a queue is not fused with the one before it. It only listens: no decision
/// depends on it, so a profile shows what would have happened without one.
class Explainer {
public:
  static bool is_wanted() {
    return std::ranges::any_of(observers(), &Observer::wants_fusion_reasons) &&
           settings().fusion != options::Fusion::Off;
  }

  /// The launches from `first` to `last` run as one. An empty reason stands for whatever came between them and the
  /// launch before.
  void launched(const Launch &first, const Launch &last, std::string_view reason) {
    if (!is_wanted_)
      return;
    if (reason.empty())
      reason = separator_.empty() ? not_held : std::string_view(separator_);
    if (!last_name_.empty())
      for (const auto &observer : observers())
        observer->not_fused(last_name_, first.name(), reason);
    last_name_ = last.name();
    separator_.clear();
  }

  /// A command that nothing is fused across. `launch` is null if it is no launch.
  void kept_apart(const Launch *launch, std::string_view reason) {
    if (launch)
      launched(*launch, *launch, reason);
    if (is_wanted_ && !reason.empty())
      separator_ = reason;
  }

  /// The window ends here. A cause that is already known for the next launch stands.
  void window_ended(std::string_view reason) {
    if (is_wanted_ && separator_.empty())
      separator_ = reason;
  }

private:
  static constexpr std::string_view not_held = "the first was not held back: it has not yet led to a fusion";

  const bool is_wanted_ = is_wanted();
  std::string last_name_, separator_;
};

} // namespace rvx::umd
