// Turns plain structs into bytes and back, field by field. The encoding follows the structs' declarations, so it suits
// only what one build both writes and reads: messages to the compiler's process, and cache entries.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace rvx::compiler {
namespace archive {

/// Converts to any type. The most of these that can initialise a struct is the number of its fields.
struct AnyField {
  template <typename T>
  operator T() const;
};

template <typename T, typename... Fields>
consteval size_t field_count() {
  if constexpr (requires { T{Fields{}..., AnyField{}}; })
    return field_count<T, Fields..., AnyField>();
  else
    return sizeof...(Fields);
}

template <typename T, typename Visitor>
void for_each_field(T &value, Visitor &visitor) {
  constexpr size_t count = field_count<std::remove_const_t<T>>();
  static_assert(count >= 1 && count <= 16, "add a line below");
  const auto visit = [&](auto &...fields) { (visitor(fields), ...); };
#define RVX_FIELDS(n, ...)                                                                                             \
  if constexpr (count == (n)) {                                                                                        \
    auto &[__VA_ARGS__] = value;                                                                                       \
    visit(__VA_ARGS__);                                                                                                \
  }
  RVX_FIELDS(1, a)
  RVX_FIELDS(2, a, b)
  RVX_FIELDS(3, a, b, c)
  RVX_FIELDS(4, a, b, c, d)
  RVX_FIELDS(5, a, b, c, d, e)
  RVX_FIELDS(6, a, b, c, d, e, f)
  RVX_FIELDS(7, a, b, c, d, e, f, g)
  RVX_FIELDS(8, a, b, c, d, e, f, g, h)
  RVX_FIELDS(9, a, b, c, d, e, f, g, h, i)
  RVX_FIELDS(10, a, b, c, d, e, f, g, h, i, j)
  RVX_FIELDS(11, a, b, c, d, e, f, g, h, i, j, k)
  RVX_FIELDS(12, a, b, c, d, e, f, g, h, i, j, k, l)
  RVX_FIELDS(13, a, b, c, d, e, f, g, h, i, j, k, l, m)
  RVX_FIELDS(14, a, b, c, d, e, f, g, h, i, j, k, l, m, n)
  RVX_FIELDS(15, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o)
  RVX_FIELDS(16, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
#undef RVX_FIELDS
}

struct Writer {
  std::string bytes;

  template <typename T>
  void operator()(const T &value) {
    if constexpr (std::is_scalar_v<T>)
      bytes.append(reinterpret_cast<const char *>(&value), sizeof value);
    else
      for_each_field(value, *this);
  }
  void operator()(const std::string &text) {
    (*this)(text.size());
    bytes += text;
  }
  template <typename T>
  void operator()(const std::vector<T> &items) {
    (*this)(items.size());
    for (const T &item : items)
      (*this)(item);
  }
  template <typename T, size_t N>
  void operator()(const std::array<T, N> &items) {
    for (const T &item : items)
      (*this)(item);
  }
  template <typename... T>
  void operator()(const std::variant<T...> &choice) {
    (*this)(choice.index());
    std::visit(*this, choice);
  }
};

struct Reader {
  std::string_view rest;
  bool failed = false;

  template <typename T>
  void operator()(T &value) {
    if constexpr (std::is_scalar_v<T>) {
      failed = failed || rest.size() < sizeof value;
      if (failed)
        return;
      std::memcpy(&value, rest.data(), sizeof value);
      rest.remove_prefix(sizeof value);
    } else {
      for_each_field(value, *this);
    }
  }
  void operator()(std::string &text) {
    const size_t size = length();
    text = rest.substr(0, size);
    rest.remove_prefix(text.size());
  }
  template <typename T>
  void operator()(std::vector<T> &items) {
    items.resize(length());
    for (T &item : items)
      (*this)(item);
  }
  template <typename T, size_t N>
  void operator()(std::array<T, N> &items) {
    for (T &item : items)
      (*this)(item);
  }
  template <typename... T>
  void operator()(std::variant<T...> &choice) {
    size_t index = 0, at = 0;
    (*this)(index);
    failed = failed || index >= sizeof...(T);
    ((at++ == index ? (*this)(choice.template emplace<T>()) : void()), ...);
  }

private:
  /// Every element takes a byte at least, so a length beyond the bytes that are left is damage.
  size_t length() {
    size_t count = 0;
    (*this)(count);
    failed = failed || count > rest.size();
    return failed ? 0 : count;
  }
};

} // namespace archive

template <typename... T>
std::string encode(const T &...values) {
  archive::Writer writer;
  (writer(values), ...);
  return std::move(writer.bytes);
}

template <typename T>
std::optional<T> decode(std::string_view bytes) {
  archive::Reader reader{bytes};
  T value;
  reader(value);
  if (reader.failed || !reader.rest.empty())
    return std::nullopt;
  return value;
}

} // namespace rvx::compiler
