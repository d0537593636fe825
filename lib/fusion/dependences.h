#pragma once

#include "rvx/fusion/planner.h"

#include <optional>

namespace rvx::fusion {

/// Some memory that a statement may touch.
struct Touch {
  Range range;
  bool reads = false, writes = false;
  const Pattern *pattern = nullptr; ///< of a launch
};

/// Why some launches cannot be merged. It is false if they can.
struct Objection {
  std::string_view reason;
  Sites sites;

  explicit operator bool() const { return !reason.empty(); }
};

/// How the statements of a sequence depend on each other.
class Dependences {
public:
  explicit Dependences(std::span<const Statement> statements);

  const Statement &statement(uint32_t index) const { return statements_[index]; }
  const std::vector<Touch> &touches(uint32_t index) const { return touches_[index]; }

  /// Among which work-items one of the two may write what the other touches.
  Scope scope(uint32_t a, uint32_t b);
  /// Two accesses that make that scope as wide as it is.
  Sites widest_dependence(uint32_t a, uint32_t b) const { return find_dependence(a, b).sites; }

  bool must_stay_ordered(uint32_t a, uint32_t b);

  /// Whether a launch may fault or time out. Apart from a lost device, nothing else stops one that has started.
  bool may_fail(uint32_t index) const { return may_fail_[index]; }
  /// An access of the launch that is not proved safe, if it has one.
  Site unproved_access(uint32_t index) const;

  /// Why a launch is fused with no other.
  const Objection &obstacle(uint32_t index) const { return obstacles_[index]; }

private:
  struct Dependence {
    Scope scope = Scope::None;
    Sites sites;
  };

  void add_launch(uint32_t index);
  Dependence find_dependence(uint32_t a, uint32_t b) const;

  std::span<const Statement> statements_;
  std::vector<std::vector<Touch>> touches_;
  std::vector<Objection> obstacles_;
  std::vector<bool> may_fail_;
  std::vector<std::optional<Scope>> scopes_;
};

} // namespace rvx::fusion
