#include "rvx/description/description.h"
#include "spelling.h"

#include <algorithm>

namespace rvx::description {
namespace {

constexpr std::string_view single_letters = "imafdgcbv";

// The extensions that LLVM generates code for and QEMU 10 runs.
// clang-format off
constexpr std::string_view named_extensions[] = {
    "zicsr", "zifencei", "zicntr", "zihpm", "zicond", "zicbom", "zicbop", "zicboz", "zihintpause", "zihintntl", "zimop",
    "zmmul", "zaamo", "zalrsc", "zabha", "zawrs", "ztso", "zfa", "zfh", "zfhmin", "zfbfmin", "zca", "zcb", "zcd", "zcmop",
    "zba", "zbb", "zbc", "zbs", "zbkb", "zbkc", "zbkx", "zkn", "zknd", "zkne", "zknh", "zks", "zksed", "zksh", "zkt",
    "zve32x", "zve32f", "zve64x", "zve64f", "zve64d", "zvl32b", "zvl64b", "zvl128b", "zvl256b", "zvl512b", "zvl1024b",
    "zvfh", "zvfhmin", "zvfbfmin", "zvfbfwma", "zvbb", "zvbc", "zvkb", "zvkg", "zvkned", "zvknha", "zvknhb", "zvksed",
    "zvksh", "zvkt", "xtheadba", "xtheadbb", "xtheadbs", "xtheadcondmov", "xtheadfmemidx", "xtheadmac", "xtheadmemidx",
    "xtheadmempair", "xventanacondops"};

// Ordered so that one pass closes the set.
constexpr std::pair<std::string_view, std::string_view> implications[] = {
    {"g", "i"}, {"g", "m"}, {"g", "a"}, {"g", "d"}, {"g", "zifencei"}, {"b", "zba"}, {"b", "zbb"}, {"b", "zbs"},
    {"zvfh", "zvfhmin"}, {"zvfh", "zfhmin"}, {"zvfhmin", "zve32f"}, {"zvfbfwma", "zvfbfmin"}, {"zvfbfwma", "zfbfmin"},
    {"zvfbfmin", "zve32f"}, {"zvbb", "zvkb"}, {"v", "zve64d"}, {"zve64d", "zve64f"}, {"zve64d", "d"},
    {"zve64f", "zve64x"}, {"zve64f", "zve32f"}, {"zve64x", "zve32x"}, {"zve32f", "zve32x"}, {"zve32f", "f"},
    {"zcd", "d"}, {"zcd", "zca"}, {"zcb", "zca"}, {"zcmop", "zca"}, {"zfh", "zfhmin"}, {"zfhmin", "f"}, {"zfbfmin", "f"},
    {"zfa", "f"}, {"d", "f"}, {"i", "zicsr"}};
// clang-format on

/// Drops a leading version number, such as the "2p1" of "i2p1".
void skip_version(std::string_view &text) {
  const auto skip_digits = [&] {
    const size_t count = std::min(text.find_first_not_of("0123456789"), text.size());
    text.remove_prefix(count);
    return count;
  };
  if (skip_digits() > 0 && text.starts_with('p')) {
    text.remove_prefix(1);
    skip_digits();
  }
}

Result<std::string_view> named_extension(std::string_view word) {
  for (const std::string_view name : named_extensions) {
    if (!word.starts_with(name))
      continue;
    std::string_view rest = word.substr(name.size());
    skip_version(rest);
    if (rest.empty())
      return name;
  }
  const std::string_view guess = closest(word, named_extensions);
  return failure("the extension " + quote(word) + " is not supported; " +
                 (guess.empty() || word.starts_with('x')
                      ? "leave it out (built-ins can still use its instructions through .insn)"
                      : "write " + quote(guess) + " if you meant that, or leave it out"));
}

} // namespace

Result<Isa> parse_isa(std::string_view text) {
  const std::string lowered = lower_case(trimmed(text));
  if (!lowered.starts_with("rv64i") && !lowered.starts_with("rv64g"))
    return failure(quote(text) + " is not a 64-bit RISC-V ISA; start it with rv64i or rv64g, as in \"rv64gcv\"");

  Isa isa{.text = "rv64"};
  std::string names;
  for (std::string_view rest = std::string_view(lowered).substr(4); !rest.empty();) {
    if (rest[0] == '_') {
      rest.remove_prefix(1);
    } else if (rest[0] == 'z' || rest[0] == 'x' || (rest[0] == 's' && rest.size() > 2 && rest[1] != '_')) {
      const std::string_view word = rest.substr(0, rest.find('_'));
      const auto name = named_extension(word);
      if (!name)
        return failure(name.error());
      if (isa.extensions.emplace(*name).second)
        names += "_" + std::string(*name);
      rest.remove_prefix(word.size());
    } else if (single_letters.find(rest[0]) != std::string_view::npos) {
      isa.extensions.emplace(1, rest[0]);
      rest.remove_prefix(1);
      skip_version(rest);
    } else {
      return failure("the extension " + quote(rest.substr(0, 1)) +
                     " is not supported; the single letters are i, m, a, f, d, g, c, b and v");
    }
  }
  // G stands for the letters before it.
  for (const char letter : single_letters.substr(isa.has("g") ? single_letters.find('g') : 0))
    if (isa.has(std::string_view(&letter, 1)))
      isa.text += letter;
  isa.text += names;

  for (const auto &[extension, implied] : implications)
    if (isa.has(extension))
      isa.extensions.emplace(implied);
  isa.extensions.erase("g");
  isa.extensions.erase("b");
  for (const char *needed : {"m", "a"})
    if (!isa.has(needed))
      return failure(quote(text) + " lacks the extension '" + needed + "', which the firmware needs; add it");
  for (const std::string &extension : isa.extensions)
    if (extension.starts_with("zv") && !isa.has_vectors())
      return failure(quote(extension) + " needs a vector unit; add v or a zve extension");
  return isa;
}

Result<Isa> usable_isa(std::string_view text) {
  std::string kept = "rv64";
  for (const char letter : text.substr(0, text.find('_')).substr(kept.size()))
    if (single_letters.find(letter) != std::string_view::npos)
      kept += letter;
  for (size_t at = text.find('_'); at != std::string_view::npos; at = text.find('_', at + 1))
    if (const std::string_view word = text.substr(at + 1, text.find('_', at + 1) - at - 1);
        named_extension(word) && !word.starts_with("zvl"))
      kept += "_" + std::string(word);
  return parse_isa(kept);
}

} // namespace rvx::description
