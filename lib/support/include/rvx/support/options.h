// The environment variables, as options.def lists them. Each row is an object here, and calling it gives its value:
//
//   if (options::check()) ...
//
// Every call reads the environment, because a program may set a variable at any time before it starts the device. So
// keep a value that must not change, or that is needed often. An empty variable is the same as one that is not set.
#pragma once

#include "rvx/support/result.h"

#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>

namespace rvx::options {

/// Checks every variable. The error is one line that names the first wrong one and what it may be. Each entry point
/// (the driver, the KMD, `rvx`) calls this before it does anything else. A change of RVX_LOG takes effect here.
Result<> validate();

// A type says what a variable may hold, and parses it. Letter case and surrounding spaces do not count.

struct Flag {
  using Value = bool;
  static std::string allowed() { return "one of: 0, 1"; }
  static std::optional<Value> parse(std::string_view text);
};

/// A number from 1 up. 0 stands for the option's default.
struct Count {
  using Value = uint64_t;
  static std::string allowed() { return "a whole number"; }
  static std::optional<Value> parse(std::string_view text);
};

struct Seconds {
  using Value = std::chrono::nanoseconds;
  static std::string allowed() { return "a number of seconds, such as 10 or 0.5"; }
  static std::optional<Value> parse(std::string_view text);
};

/// Words, which are returned in lower case.
struct Text {
  using Value = std::string;
  static std::string allowed() { return "text"; }
  static std::optional<Value> parse(std::string_view text);
};

/// Keeps its letter case. It keeps its surrounding spaces too, if a file has just that name.
struct Path {
  using Value = std::string;
  static std::string allowed() { return "a name or a path"; }
  static std::optional<Value> parse(std::string_view text);
};

/// Set by a program and not typed, so it is taken as it is.
struct Verbatim {
  using Value = std::string;
  static std::string allowed() { return "text"; }
  static std::optional<Value> parse(std::string_view text) { return std::string(text); }
};

/// One of the enumerators' names.
template <typename Enum>
struct Choice {
  using Value = Enum;
  static std::string allowed();
  static std::optional<Value> parse(std::string_view text);
};

template <typename Type>
struct Option {
  const char *name;
  const char *default_text;

  /// The value now. A wrong one, which must have been set after `validate`, gives a warning and the default.
  typename Type::Value operator()() const;

  /// The value now, or the line that says what is wrong with it.
  Result<typename Type::Value> read() const;

  /// For this process and those that it starts. Like setenv, these are not safe while other threads run.
  void set(const std::string &text) const;
  void unset() const;
};

#define RVX_OPTION(identifier, variable, Type, default_text, audience, description)                                    \
  inline constexpr Option<Type> identifier{variable, default_text};
#define RVX_CHOICE(identifier, variable, Enum, default_text, audience, description, ...)                               \
  enum class Enum { __VA_ARGS__ };                                                                                     \
  inline constexpr Option<Choice<Enum>> identifier{variable, default_text};
#include "rvx/support/options.def"

} // namespace rvx::options
