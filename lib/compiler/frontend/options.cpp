#include "frontend/options.h"

#include "wire/messages.h"

#include <algorithm>

namespace rvx::compiler {
namespace {

constexpr std::string_view clang_flags[] = {"-cl-single-precision-constant",
                                            "-cl-fp32-correctly-rounded-divide-sqrt",
                                            "-cl-mad-enable",
                                            "-cl-no-signed-zeros",
                                            "-cl-unsafe-math-optimizations",
                                            "-cl-finite-math-only",
                                            "-cl-fast-relaxed-math",
                                            "-w"};

/// These allow an optimisation that we do not make, or ask for what we always do.
constexpr std::string_view ignored_flags[] = {"-cl-denorms-are-zero",
                                              "-cl-strict-aliasing",
                                              "-cl-no-subgroup-ifp",
                                              "-cl-kernel-arg-info",
                                              "-spir-std=1.2",
                                              "-O1",
                                              "-O2",
                                              "-O3"};

constexpr std::string_view standards[] = {"CL1.0", "CL1.1", "CL1.2", "CL2.0", "CL3.0"};

bool listed(std::span<const std::string_view> list, std::string_view word) {
  return std::ranges::find(list, word) != list.end();
}

bool is_space(char c) { return std::string_view(" \t\n\r\v\f").find(c) != std::string_view::npos; }

tl::unexpected<Error> invalid(const std::string &reason) { return refusal(Error::Kind::InvalidOptions, reason); }

bool is_warning_flag(std::string_view word) {
  return word.size() > 2 && word.starts_with("-W") && word.find(',') == std::string_view::npos;
}

/// `-D`, `-U` or `-I`, with its value.
Outcome<void> add_valued(Options &options, const std::string &flag, const std::string &value) {
  if (value.empty())
    return invalid("the option " + flag + " needs a value");
  if (flag != "-I" && (std::isdigit(static_cast<unsigned char>(value[0])) || value[0] == '-' || value[0] == '='))
    return invalid("the option " + flag + " needs a macro's name, not '" + value + "'");
  options.clang.insert(options.clang.end(), {flag, value});
  return {};
}

Outcome<void> add_flag(Options &options, const std::string &word, OptionStage stage) {
  if (word.starts_with("-cl-std=")) {
    options.standard = word.substr(word.find('=') + 1);
    std::ranges::transform(options.standard, options.standard.begin(), [](unsigned char c) { return std::toupper(c); });
    if (!listed(standards, options.standard))
      return invalid("in '" + word + "', the version must be CL1.0, CL1.1, CL1.2, CL2.0 or CL3.0");
  } else if (listed(clang_flags, word) || is_warning_flag(word)) {
    options.clang.push_back(word);
  } else if (word == "-cl-no-signed-zeroes") { // as the specification spells it for linking
    options.clang.emplace_back("-cl-no-signed-zeros");
  } else if (word == "-g") {
    options.full_debug_info = true;
  } else if (word == "-cl-opt-disable" || word == "-O0") {
    options.optimize = false;
  } else if (word == "-cl-uniform-work-group-size") {
    options.uniform_groups = true;
  } else if (word == "-create-library" || word == "-enable-link-options") {
    if (stage != OptionStage::Link)
      return invalid("the option " + word + " is only for linking");
    options.create_library = options.create_library || word == "-create-library";
  } else if (!listed(ignored_flags, word)) {
    return invalid("unknown option '" + word + "'");
  }
  return {};
}

} // namespace

Outcome<std::vector<std::string>> split_options(std::string_view text) {
  std::vector<std::string> words;
  std::optional<std::string> word;
  char quote = 0;
  for (size_t at = 0; at < text.size() && text[at] != '\0'; ++at) {
    const char c = text[at], next = at + 1 < text.size() ? text[at + 1] : '\0';
    if (is_space(c) && !quote) {
      if (word)
        words.push_back(*std::exchange(word, std::nullopt));
      continue;
    }
    if (!word)
      word.emplace();
    if (c == '\\' && (next == '"' || (next == ' ' && !quote)))
      *word += text[++at];
    else if (c == quote)
      quote = 0;
    else if (!quote && (c == '"' || (c == '\'' && (word->empty() || *word == "-I"))))
      quote = c;
    else
      *word += c;
  }
  if (quote)
    return invalid("the options end inside quotes");
  if (word)
    words.push_back(*word);
  return words;
}

Outcome<Options> parse_options(std::string_view text, OptionStage stage) {
  const Outcome<std::vector<std::string>> words = split_options(text);
  if (!words)
    return tl::make_unexpected(words.error());
  Options options;
  for (auto word = words->begin(); word != words->end(); ++word) {
    const std::string flag = word->substr(0, 2);
    const bool has_next = word + 1 != words->end();
    Outcome<void> added;
    if (flag == "-D" || flag == "-U" || flag == "-I")
      added = add_valued(options, flag, *word == flag && has_next ? *++word : word->substr(2));
    else if (*word == "-x" && has_next && word[1] == "spir")
      ++word;
    else
      added = add_flag(options, *word, stage);
    if (!added)
      return tl::make_unexpected(added.error());
  }
  if (std::ranges::count(*words, "-enable-link-options") && !options.create_library)
    return invalid("the option -enable-link-options needs -create-library");
  return options;
}

} // namespace rvx::compiler
