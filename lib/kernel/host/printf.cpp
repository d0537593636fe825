#include "rvx/kernel/printf.h"

#include "rvx/kernel/printf_format.h"
#include "rvx/kernel/printf_record.h"

#include <algorithm>
#include <bit>
#include <clocale>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <optional>

namespace rvx::kernel {
namespace {

static_assert(sizeof(PrintfBuffer) == printf_header_bytes);

using Bytes = std::span<const std::byte>;

/// A wide field such as %60000d makes the text far larger than its records, so the text has a limit of its own.
constexpr size_t max_text_bytes = size_t{1} << 28;

template <typename Header>
std::optional<Header> peek(Bytes bytes) {
  if (bytes.size() < sizeof(Header))
    return std::nullopt;
  Header header;
  std::memcpy(&header, bytes.data(), sizeof header);
  return header;
}

int64_t sign_extend(uint64_t bits, unsigned bytes) {
  const unsigned unused = 64 - 8 * bytes;
  return static_cast<int64_t>(bits << unused) >> unused;
}

uint64_t zero_extend(uint64_t bits, unsigned bytes) { return bits & (~uint64_t{0} >> (64 - 8 * bytes)); }

double half_to_double(uint64_t bits) {
  const int exponent = static_cast<int>(bits >> 10 & 31);
  const double fraction = static_cast<double>(bits & 1023);
  double magnitude = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
  if (exponent == 31)
    magnitude = fraction == 0 ? INFINITY : NAN;
  return bits >> 15 ? -magnitude : magnitude;
}

struct Argument {
  PrintfItem item;
  Bytes data;

  std::string_view text() const { return {reinterpret_cast<const char *>(data.data()), data.size()}; }

  uint64_t bits(unsigned lane) const {
    uint64_t value = 0;
    std::memcpy(&value, &data[size_t{lane} * item.element_bytes], item.element_bytes);
    return value;
  }

  double real(unsigned lane) const {
    if (item.element_bytes == sizeof(double))
      return std::bit_cast<double>(bits(lane));
    if (item.element_bytes == sizeof(float))
      return std::bit_cast<float>(static_cast<uint32_t>(bits(lane)));
    return half_to_double(bits(lane));
  }
};

/// Empty if the record is damaged or unfinished.
std::vector<Argument> read_items(Bytes rest, uint32_t count) {
  std::vector<Argument> items;
  while (items.size() < count) {
    const auto item = peek<PrintfItem>(rest);
    if (!item || !std::has_single_bit(item->element_bytes) || item->element_bytes > sizeof(uint64_t))
      return {};
    rest = rest.subspan(sizeof *item);
    const uint64_t bytes = uint64_t{item->element_bytes} * item->elements;
    if (printf_padded(bytes) > rest.size())
      return {};
    items.push_back({*item, rest.first(bytes)});
    rest = rest.subspan(printf_padded(bytes));
  }
  return items;
}

/// Kernels print a decimal point whatever locale the application has chosen.
class PlainLocale {
public:
  PlainLocale() : plain_(newlocale(LC_ALL_MASK, "C", nullptr)), previous_(uselocale(plain_)) {}
  PlainLocale(const PlainLocale &) = delete;
  PlainLocale &operator=(const PlainLocale &) = delete;
  ~PlainLocale() {
    uselocale(previous_);
    if (plain_)
      freelocale(plain_);
  }

private:
  locale_t plain_, previous_;
};

template <typename Value>
void append_formatted(std::string &text, const FormatPiece &piece, const std::string &conversion, Value value) {
  const std::string format = "%" + piece.flags + "*.*" + conversion;
  const size_t length = std::max(std::snprintf(nullptr, 0, format.c_str(), piece.width, piece.precision, value), 0);
  const size_t start = text.size();
  text.resize(start + length);
  std::snprintf(&text[start], length + 1, format.c_str(), piece.width, piece.precision, value);
}

void append_element(std::string &text, const FormatPiece &piece, const Argument &argument, unsigned lane) {
  const uint64_t bits = argument.bits(lane);
  const unsigned bytes = std::min<unsigned>(piece.element_bytes ? piece.element_bytes : 4, argument.item.element_bytes);
  const std::string conversion(1, piece.conversion);
  switch (piece.conversion) {
  case 'd':
  case 'i':
    return append_formatted(text, piece, "j" + conversion, intmax_t{sign_extend(bits, bytes)});
  case 'o':
  case 'u':
  case 'x':
  case 'X':
    return append_formatted(text, piece, "j" + conversion, uintmax_t{zero_extend(bits, bytes)});
  case 'c':
    return append_formatted(text, piece, conversion, static_cast<int>(bits));
  case 'p': {
    char address[sizeof "0x0123456789abcdef"];
    std::snprintf(address, sizeof address, "0x%jx", uintmax_t{bits});
    return append_formatted(text, piece, "s", address);
  }
  default:
    return append_formatted(text, piece, conversion, argument.real(lane));
  }
}

/// False if the argument is not of the kind that the conversion takes.
bool append_conversion(std::string &text, const FormatPiece &piece, const Argument &argument) {
  if ((piece.conversion == 's') != (argument.item.kind == PrintfKind::String))
    return false;
  if (piece.conversion == 's') {
    append_formatted(text, piece, "s", std::string(argument.text()).c_str());
    return true;
  }
  if (piece.lanes == 0 || piece.lanes > std::min(argument.item.elements, 16U))
    return false;
  for (unsigned lane = 0; lane < piece.lanes; ++lane) {
    if (lane > 0)
      text += ',';
    append_element(text, piece, argument, lane);
  }
  return true;
}

/// A conversion without a fitting argument is printed as it was written.
void append_record(std::string &text, std::span<const Argument> items) {
  size_t next = 1;
  const auto take_field_size = [&] {
    const Argument *argument = next < items.size() ? &items[next++] : nullptr;
    const int size = argument && argument->item.elements > 0 ? static_cast<int>(argument->bits(0)) : 0;
    return std::clamp(size, -max_field_width, max_field_width);
  };
  for (FormatPiece &piece : parse_format(items.front().text())) {
    if (text.size() >= max_text_bytes)
      return;
    if (piece.width_is_argument)
      piece.width = take_field_size();
    if (piece.precision_is_argument)
      piece.precision = take_field_size();
    if (!piece.conversion || next == items.size() || !append_conversion(text, piece, items[next++]))
      text += piece.text;
  }
}

} // namespace

void reset_printf_buffer(std::span<std::byte> start, size_t buffer_bytes) {
  if (std::min(start.size(), buffer_bytes) < sizeof(PrintfBuffer))
    return;
  const PrintfBuffer header{.capacity = buffer_bytes - sizeof header};
  std::memcpy(start.data(), &header, sizeof header);
}

size_t printf_bytes_used(Bytes start, size_t buffer_bytes) {
  const auto header = peek<PrintfBuffer>(start);
  if (!header || buffer_bytes < sizeof *header)
    return 0;
  return sizeof *header + std::min(header->used, buffer_bytes - sizeof *header);
}

PrintfOutput format_printf_buffer(Bytes buffer) {
  const auto header = peek<PrintfBuffer>(buffer);
  if (!header)
    return {.dropped = true};
  Bytes rest = buffer.first(printf_bytes_used(buffer, buffer.size())).subspan(sizeof *header);
  PrintfOutput output{.dropped = header->dropped != 0 || header->used != rest.size()};
  const PlainLocale locale;
  while (!rest.empty() && output.text.size() < max_text_bytes) {
    const auto record = peek<PrintfRecord>(rest);
    if (!record || record->bytes < sizeof *record || record->bytes > rest.size())
      break;
    const auto items = read_items(rest.first(record->bytes).subspan(sizeof *record), record->items);
    if (items.empty())
      output.dropped = true;
    else
      append_record(output.text, items);
    rest = rest.subspan(record->bytes);
  }
  output.dropped |= !rest.empty() || output.text.size() >= max_text_bytes;
  return output;
}

} // namespace rvx::kernel
