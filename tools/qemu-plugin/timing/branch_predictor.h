#pragma once

#include <array>
#include <cstdint>

namespace rvx::counter {

/// A gshare predictor for branches, and the last target for indirect jumps. Sites and targets are offsets in the
/// kernel's code, since its address changes from run to run.
class BranchPredictor {
public:
  /// Returns whether it foresaw the branch. The counters say whether a branch does what branches mostly do, which is to
  /// be taken if it goes backwards. So a loop is foreseen from its first round on.
  bool branch(uint64_t site, bool is_backward, bool is_taken) {
    uint8_t &doubt = doubts_[(site / 2 ^ history_ << (index_bits - history_bits)) % doubts_.size()];
    const bool is_usual = is_taken == is_backward, was_foreseen = is_usual == (doubt < 2);
    if (is_usual ? doubt > 0 : doubt < 3)
      doubt += is_usual ? -1 : 1;
    history_ = (history_ << 1 | is_taken) % (1 << history_bits);
    return was_foreseen;
  }

  bool jump(uint64_t site, uint64_t target) {
    uint64_t &last = targets_[site / 2 % targets_.size()];
    const bool was_foreseen = last == target;
    last = target;
    return was_foreseen;
  }

private:
  static constexpr unsigned index_bits = 12, history_bits = 10;

  std::array<uint8_t, 1 << index_bits> doubts_{}; ///< from 0 to 3
  std::array<uint64_t, 64> targets_{};
  uint32_t history_ = 0;
};

} // namespace rvx::counter
