#include "rvx/support/options.h"

#include "rvx/support/log.h"
#include "rvx/support/text.h"

#include <charconv>
#include <cstdlib>
#include <filesystem>

namespace rvx::options {
namespace {

/// About 30 years, so that the nanoseconds fit in 63 bits.
constexpr double most_seconds = 1e9;

/// An enum's enumerators as options.def writes them, such as "Auto, Loop, Off".
template <typename Enum>
constexpr std::string_view enumerators;

#define RVX_OPTION(...)
#define RVX_CHOICE(identifier, variable, Enum, default_text, audience, description, ...)                               \
  template <>                                                                                                          \
  constexpr std::string_view enumerators<Enum> = #__VA_ARGS__;
#include "rvx/support/options.def"

template <typename Number>
std::optional<Number> parse_number(std::string_view text) {
  text = trimmed(text);
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

} // namespace

std::optional<bool> Flag::parse(std::string_view text) {
  text = trimmed(text);
  return text == "0" || text == "1" ? std::optional(text == "1") : std::nullopt;
}

std::optional<uint64_t> Count::parse(std::string_view text) { return parse_number<uint64_t>(text); }

std::optional<std::chrono::nanoseconds> Seconds::parse(std::string_view text) {
  const std::optional<double> seconds = parse_number<double>(text);
  if (!seconds || !(*seconds >= 0 && *seconds <= most_seconds)) // written so that it refuses "nan" too
    return std::nullopt;
  // Rounded up, or a very short limit would become no limit.
  return std::chrono::ceil<std::chrono::nanoseconds>(std::chrono::duration<double>(*seconds));
}

std::optional<std::string> Text::parse(std::string_view text) { return lower_case(trimmed(text)); }

std::optional<std::string> Path::parse(std::string_view text) {
  std::error_code ignored;
  return std::string(trimmed(text) == text || std::filesystem::exists(text, ignored) ? text : trimmed(text));
}

template <typename Enum>
std::string Choice<Enum>::allowed() {
  return "one of: " + lower_case(enumerators<Enum>);
}

template <typename Enum>
std::optional<Enum> Choice<Enum>::parse(std::string_view text) {
  const std::string word = lower_case(trimmed(text));
  const std::vector<std::string_view> names = split_list(enumerators<Enum>);
  for (size_t index = 0; index < names.size(); ++index)
    if (lower_case(names[index]) == word)
      return static_cast<Enum>(index);
  return std::nullopt;
}

template <typename Type>
Result<typename Type::Value> Option<Type>::read() const {
  const char *text = std::getenv(name);
  if (!text || trimmed(text).empty())
    text = default_text;
  std::optional<typename Type::Value> value = Type::parse(text);
  if (!value)
    return failure(std::string(name) + " is " + quote(text) + "; it must be " + Type::allowed());
  if constexpr (std::is_same_v<Type, Count>)
    if (*value == 0)
      value = Type::parse(default_text);
  return std::move(*value);
}

template <typename Type>
typename Type::Value Option<Type>::operator()() const {
  Result<typename Type::Value> value = read();
  if (value)
    return std::move(*value);
  RVX_LOG(Warning, value.error(), "; using ", default_text);
  return *Type::parse(default_text);
}

template <typename Type>
void Option<Type>::set(const std::string &text) const {
  ::setenv(name, text.c_str(), 1);
}

template <typename Type>
void Option<Type>::unset() const {
  ::unsetenv(name);
}

template struct Option<Flag>;
template struct Option<Count>;
template struct Option<Seconds>;
template struct Option<Text>;
template struct Option<Path>;
template struct Option<Verbatim>;
#define RVX_OPTION(...)
#define RVX_CHOICE(identifier, variable, Enum, ...)                                                                    \
  template struct Choice<Enum>;                                                                                        \
  template struct Option<Choice<Enum>>;
#include "rvx/support/options.def"

Result<> validate() {
  logging::read_level();
#define RVX_OPTION(identifier, ...)                                                                                    \
  if (const auto value = identifier.read(); !value)                                                                    \
    return failure(value.error());
#define RVX_CHOICE RVX_OPTION
#include "rvx/support/options.def"
  return {};
}

} // namespace rvx::options
