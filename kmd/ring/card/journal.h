#pragma once

#include "card/mailbox.h"

#include <algorithm>
#include <mutex>

namespace rvx::kmd::ring {

/// Writes that a card has not acknowledged yet. They outlast a connection, and the next one repeats them.
class Journal {
public:
  /// Any thread may call this. Without `from` the extent is cleared. Returns how many entries now wait.
  size_t post(Extent to, const std::byte *from) {
    Entry entry{to, {from, from ? from + to.bytes : from}};
    const std::lock_guard lock(mutex_);
    posted_.push_back(std::move(entry));
    return posted_.size();
  }

  // These two are for the connection's thread.

  void add_to(Mailbox &mailbox) {
    std::unique_lock lock(mutex_);
    std::ranges::move(std::exchange(posted_, {}), std::back_inserter(in_flight_));
    lock.unlock();
    for (const Entry &entry : in_flight_)
      entry.data.empty() ? mailbox.clear(entry.to) : mailbox.write(entry.to, entry.data.data());
  }

  void acknowledge() { in_flight_.clear(); }

private:
  struct Entry {
    Extent to;
    std::vector<std::byte> data;
  };

  std::mutex mutex_;
  std::vector<Entry> posted_, in_flight_;
};

} // namespace rvx::kmd::ring
