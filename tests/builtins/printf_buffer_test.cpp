#include "rvx/kernel/printf.h"
#include "rvx/kernel/printf_record.h"

#include <cstring>
#include <gtest/gtest.h>
#include <random>

namespace {

using namespace rvx::kernel;

/// Writes records as the device does.
class Buffer {
public:
  template <typename... Arguments>
  Buffer &print(std::string_view format, Arguments... arguments) {
    const std::string items = (item(format) + ... + item(arguments));
    const PrintfRecord header{static_cast<uint32_t>(sizeof header + items.size()), 1 + sizeof...(arguments)};
    records_ += bytes_of(header) + items;
    return *this;
  }

  std::string bytes(bool dropped = false) const {
    return bytes_of(PrintfBuffer{records_.size(), records_.size(), dropped}) + records_;
  }

private:
  static std::string bytes_of(const auto &value) { return {reinterpret_cast<const char *>(&value), sizeof value}; }

  static std::string item(PrintfItem header, std::string data) {
    data.resize(printf_padded(data.size()));
    return bytes_of(header) + data;
  }
  static std::string item(std::string_view text) {
    return item({PrintfKind::String, 1, static_cast<uint32_t>(text.size())}, std::string(text));
  }
  template <typename T, size_t lanes>
  static std::string item(std::array<T, lanes> vector) {
    return item({std::is_integral_v<T> ? PrintfKind::Integer : PrintfKind::Float, sizeof(T), lanes}, bytes_of(vector));
  }
  template <typename T>
    requires std::is_arithmetic_v<T>
  static std::string item(T scalar) {
    return item(std::array{scalar});
  }

  std::string records_;
};

PrintfOutput format(const std::string &bytes) { return format_printf_buffer(std::as_bytes(std::span(bytes))); }

std::string printed(auto... arguments) { return format(Buffer().print(arguments...).bytes()).text; }

TEST(PrintfBuffer, FormatsScalars) {
  EXPECT_EQ(printed("%+05d|%-4u|%#x|%hhd|%lu|%c|100%%", 42, 7, 255, 0x1FF, -1L, 65),
            "+0042|7   |0xff|-1|" + std::to_string(~0UL) + "|A|100%");
  EXPECT_EQ(printed("%.2f %8.1e %g %a", 1.005f, 12345.0, 1e-5, 0.5), "1.00  1.2e+04 1e-05 0x1p-1");
  EXPECT_EQ(printed("[%5s|%.2s|%p|%*d]", "ab", "xyz", 0x1000L, -3, 1), "[   ab|xy|0x1000|1  ]");
}

TEST(PrintfBuffer, FormatsEachLaneOfAVector) {
  EXPECT_EQ(printed("%4.1v2hlf %#v3hhx", std::array{1.5f, -2.f}, std::array<char, 3>{1, -1, 0}),
            " 1.5,-2.0 0x1,0xff,0");
  EXPECT_EQ(printed("%v2hg", std::array<uint16_t, 2>{0x3C00, 0xFC00}), "1,-inf");
}

TEST(PrintfBuffer, KeepsConversionsThatItCannotServe) {
  EXPECT_EQ(printed("%s %v4hld %n %d %", 1, 2), "%s %v4hld %n %d %");
}

TEST(PrintfBuffer, ReportsDroppedOutput) {
  const Buffer buffer = Buffer().print("a").print("b");
  EXPECT_FALSE(format(buffer.bytes()).dropped);
  EXPECT_TRUE(format(buffer.bytes(true)).dropped);
  const PrintfOutput cut = format(buffer.bytes().substr(0, buffer.bytes().size() - 1));
  EXPECT_EQ(cut.text, "a");
  EXPECT_TRUE(cut.dropped);
}

TEST(PrintfBuffer, IsEmptyAfterAReset) {
  std::string bytes = Buffer().print("old").bytes(true);
  reset_printf_buffer(std::as_writable_bytes(std::span(bytes)));
  EXPECT_EQ(format(bytes).text, "");
  EXPECT_FALSE(format(bytes).dropped);
  EXPECT_EQ(printf_bytes_used(std::as_bytes(std::span(bytes)), bytes.size()), printf_header_bytes);
}

TEST(PrintfBuffer, DamageSparesEarlierRecords) {
  Buffer buffer = Buffer().print("intact\n");
  const size_t intact_bytes = buffer.bytes().size();
  buffer.print("%*.*d %s %v4hlf\n", 3, 2, 1, "text", std::array{1.f, 2.f, 3.f, 4.f}).print("%c%p", 'x', 1L);
  std::mt19937 random(1);
  for (int round = 0; round < 5000; ++round) {
    std::string bytes = buffer.bytes();
    for (int damage = 0; damage < 3; ++damage)
      bytes[intact_bytes + random() % (bytes.size() - intact_bytes)] = static_cast<char>(random());
    ASSERT_TRUE(format(bytes).text.starts_with("intact\n")) << round;
  }
}

} // namespace
