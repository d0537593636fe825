#include "isa_words.h"

#include "isa_tables.h"
#include "rvx/support/text.h"

#include <algorithm>
#include <set>

namespace rvx::description {
namespace {

constexpr std::string_view digits = "0123456789", letters_and_digits = "abcdefghijklmnopqrstuvwxyz0123456789";

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

/// The length of the version that `text` starts with, such as "2p1".
size_t version_length(std::string_view text) {
  const auto digits_end = [&](size_t from) { return std::min(text.find_first_not_of(digits, from), text.size()); };
  const size_t major = digits_end(0);
  const bool has_minor = major > 0 && major + 1 < text.size() && text[major] == 'p' && is_digit(text[major + 1]);
  return has_minor ? digits_end(major + 1) : major;
}

/// A name may itself end in digits, as "sv39" does. So those go only if they are like "1p0", or follow a known name.
std::string_view without_version(std::string_view word) {
  const auto without_digits = [](std::string_view text) { return text.substr(0, text.find_last_not_of(digits) + 1); };
  const std::string_view stem = without_digits(word);
  if (stem.size() < word.size() && stem.size() > 2 && stem.ends_with('p') && is_digit(stem[stem.size() - 2]))
    return without_digits(stem.substr(0, stem.size() - 1));
  return std::ranges::binary_search(llvm_extensions, stem, {}, &Extension::name) ? stem : word;
}

/// Old device trees list the privilege modes among the letters, as in "rv64imafdcsu".
bool starts_a_name(std::string_view text) {
  if (text.size() < 2 || is_digit(text[1]))
    return false;
  return text[0] == 'z' || text[0] == 'x' || (text[0] == 's' && (text[1] != 'u' || text.starts_with("supm")));
}

const Profile *find_profile(std::string_view word) {
  const auto found = std::ranges::find_if(llvm_profiles, [&](const Profile &profile) {
    return profile.name == word || profile.name == std::string(word) + "u64";
  });
  return found == llvm_profiles.end() ? nullptr : &*found;
}

class Splitter {
public:
  void add_profile(const Profile &profile) {
    words.has_profile = true;
    for (const std::string_view name : split_at(profile.extensions, "_"))
      add(name);
  }

  /// Single letters with their versions, and then perhaps one name.
  void add_word(std::string_view word) {
    while (!word.empty() && !starts_a_name(word)) {
      add(word.substr(0, 1));
      words.has_draft_vectors |= word.starts_with("v0p");
      word.remove_prefix(1 + version_length(word.substr(1)));
    }
    if (!word.empty())
      add(without_version(word));
  }

  bool has(std::string_view name) const { return seen_.contains(name); }

  IsaWords words;

private:
  void add(std::string_view name) {
    if (seen_.insert(name).second)
      words.names.emplace_back(name);
  }

  std::set<std::string_view> seen_;
};

} // namespace

std::vector<std::string_view> split_at(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  for (size_t start = 0; (start = text.find_first_not_of(separators, start)) != std::string_view::npos;
       start += parts.back().size())
    parts.push_back(text.substr(start, text.find_first_of(separators, start) - start));
  return parts;
}

Result<IsaWords> split_isa(std::string_view text) {
  // What comes before a colon or an equals sign is a label, as in "isa : rv64gc" or "-march=rv64gc".
  const std::string lowered = lower_case(text.substr(text.find_first_of(":=") + 1));
  std::vector<std::string_view> parts = split_at(lowered, "_ \t\r\n,;+\"'");
  const auto refuse = [&] {
    return failure(quote(text) + " is not a 64-bit RISC-V ISA; start it with rv64i or rv64g, as in \"rv64gcv\", or " +
                   "with a profile such as \"rva23u64\"");
  };
  if (parts.empty())
    return refuse();

  Splitter splitter;
  if (const Profile *profile = find_profile(parts[0])) {
    splitter.add_profile(*profile);
    parts[0] = {};
  } else if (parts[0].starts_with("rv64")) {
    parts[0].remove_prefix(4);
  } else if (parts[0] != "i") { // a device tree's `riscv,isa-extensions` starts so
    return refuse();
  }
  for (const std::string_view part : parts) {
    // Andes puts a hyphen before a version, as in "xv5-1p1".
    const size_t stray = part.find_first_not_of(letters_and_digits);
    const bool is_vendors_hyphen = stray != std::string_view::npos && part[stray] == '-' && part.find('x') < stray &&
                                   version_length(part.substr(stray + 1)) == part.size() - stray - 1;
    if ((stray != std::string_view::npos && !is_vendors_hyphen) || (!part.empty() && is_digit(part[0])))
      return failure(quote(part) + " cannot be the name of an extension; write names of letters and digits");
    if (part.starts_with("rv"))
      return failure(quote(part) + " starts a second ISA; keep one, since all harts of a device are alike");
    splitter.add_word(is_vendors_hyphen ? part.substr(0, stray) : part);
  }
  // T-Head's C906 and C910 have V 0.7, and their own kernels call it plain "v".
  splitter.words.has_draft_vectors |= splitter.has("v") && (splitter.has("xthead") || splitter.has("xtheadvector"));
  if (!splitter.has("i") && !splitter.has("g"))
    return refuse();
  return std::move(splitter.words);
}

} // namespace rvx::description
