#include "rvx/support/text.h"

#include <algorithm>

namespace rvx {

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char &letter : result)
    if (letter >= 'A' && letter <= 'Z')
      letter += 'a' - 'A';
  return result;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::vector<std::string_view> split_list(std::string_view list) {
  std::vector<std::string_view> items;
  while (!list.empty()) {
    const std::string_view item = list.substr(0, list.find(','));
    if (!trimmed(item).empty())
      items.push_back(trimmed(item));
    list.remove_prefix(std::min(list.size(), item.size() + 1));
  }
  return items;
}

std::string quote(std::string_view text) {
  constexpr size_t longest_shown = 200;
  std::string shown(text.substr(0, longest_shown));
  std::ranges::replace_if(shown, [](unsigned char letter) { return letter < ' '; }, '?');
  return "'" + shown + (text.size() > longest_shown ? "...'" : "'");
}

} // namespace rvx
