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

/// Other people's names for what a key says.
struct Synonym {
  std::string_view word, key;
  std::string_view cure = {}; ///< if writing the key is not all of it
};

constexpr Synonym synonyms[] = {
    {"dlen", "datapath_width"},
    {"vlenb", "vlen", "write 'vlen', which counts bits and not bytes"},
    {"elen", "isa", "the ISA gives ELEN: write zve32x or zve32f in 'isa' for 32, and v or a zve64 for 64"},
    {"flen", "isa", "the ISA gives FLEN: write f or d in 'isa'"},
    {"xlen", "isa", "XLEN is always 64: remove this key"},
    {"march", "isa"},
    {"arch", "isa"},
    {"mabi", "abi"},
    {"mcpu", "cpu"},
    {"mmu_type", "mmu"},
    {"frequency", "clock"},
    {"clock_frequency", "clock"},
    {"harts", "cores", "write 'clusters', and 'cores' for the harts in each"},
    {"cpus", "cores", "write 'clusters', and 'cores' for the harts in each"},
    {"core", "cores", "write 'cores' for their number, or 'cpu' for their kind"},
    {"cores_per_cluster", "cores"},
    {"stack", "stack_memory"},
    {"associativity", "ways"},
    {"line_size", "line"}};

std::string digits_of(std::string_view word) {
  std::string digits(word);
  std::erase_if(digits, [](char letter) { return letter < '0' || letter > '9'; });
  return digits;
}

bool is_slip(std::string_view word, std::string_view choice) {
  constexpr size_t least_letters_for_one_edit = 4, least_letters_for_two_edits = 12;
  if (digits_of(word) != digits_of(choice))
    return false;
  const size_t edits = edit_distance(word, choice);
  if (edits <= 2 && std::ranges::is_permutation(word, choice))
    return true;
  return word[0] == choice[0] &&
         edits <= (choice.size() >= least_letters_for_two_edits ? 2U : choice.size() >= least_letters_for_one_edit);
}

} // namespace

std::string_view misspelt(std::string_view word, std::span<const std::string_view> choices) {
  if (word.empty() || word.size() > longest_word)
    return {};
  const auto slips = [&](std::string_view choice) { return is_slip(word, choice); };
  return std::ranges::count_if(choices, slips) == 1 ? *std::ranges::find_if(choices, slips) : "";
}

std::string cure_for_key(std::string_view key, std::span<const std::string_view> keys) {
  std::string word = lower_case(key);
  std::ranges::replace_if(word, [](char letter) { return letter == '-' || letter == ' '; }, '_');
  const auto is_key = [&](std::string_view name) { return std::ranges::find(keys, name) != keys.end(); };
  for (const Synonym &synonym : synonyms)
    if (synonym.word == word && is_key(synonym.key))
      return synonym.cure.empty() ? "write " + quote(synonym.key) : std::string(synonym.cure);
  const std::string_view meant = is_key(word) ? word : misspelt(word, keys);
  return meant.empty() ? "" : "write " + quote(meant);
}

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
