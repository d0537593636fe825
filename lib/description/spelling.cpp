#include "spelling.h"

#include <algorithm>
#include <numeric>
#include <vector>

namespace rvx::description {
namespace {

constexpr size_t longest_word = 200;

size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replaced = diagonal + (letter != to[i - 1]);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

} // namespace

std::string_view closest(std::string_view word, std::span<const std::string_view> choices) {
  const std::string lowered = lower_case(word.substr(0, longest_word));
  std::string_view best;
  size_t best_distance = std::max<size_t>(2, lowered.size() / 3) + 1;
  for (const std::string_view choice : choices) {
    size_t distance = edit_distance(lowered, choice);
    if (lowered.size() >= 4 && (choice.starts_with(lowered) || lowered.starts_with(choice)))
      distance = std::min<size_t>(distance, 2);
    if (std::ranges::is_permutation(lowered, choice))
      distance = std::min<size_t>(distance, 1);
    if (distance < best_distance) {
      best = choice;
      best_distance = distance;
    }
  }
  return best;
}

} // namespace rvx::description
