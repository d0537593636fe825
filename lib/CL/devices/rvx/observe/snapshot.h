// The device memory that a launch can reach, before and after it runs, with the pointers in it found so that it can be
// put at other addresses. Its functions throw std::runtime_error.
#pragma once

#include "memory/buffer.h"
#include "rvx/export/capture.h"

#include <deque>
#include <optional>

namespace rvx::umd {

class Snapshot {
public:
  struct Range {
    std::string name;
    uint64_t address = 0, size = 0;
    Access access = Access::Read;
    /// Any word that could be a pointer is one. Elsewhere, only addresses too large to occur by chance count.
    bool holds_pointers = false;
    bool is_svm = false; ///< the application knows its addresses, so a word that looks like one counts anywhere
  };

  /// The bytes of each region.
  using Contents = std::vector<std::string>;

  explicit Snapshot(rvxContext context) : context_(context) {}

  /// Memory that is part of the snapshot. Ranges that overlap become one.
  void add(Range range) { insert({std::move(range), true}); }
  /// Memory that is part of it if a pointer leads there.
  void offer(Range range) { insert({std::move(range), false}); }
  void offer_module(std::string name, uint64_t base, const std::string &elf);

  /// Only after all memory has been added or offered.
  capture::Pointer reach(uint64_t address);

  /// Reads all that was added, and all that it or `root` leads to. The words of `root` at `pointers` are addresses.
  void read_before(capture::Content &root, const std::vector<uint64_t> &pointers);
  /// Reads what a launch has left, and puts the memory back as read_before found it.
  Contents read_and_undo();
  /// Ends the snapshot. Bytes in which `other` differs from `after` are unchecked, unless `other` is empty.
  std::vector<capture::Region> regions(Contents after, const Contents &other);

private:
  struct Candidate : Range {
    bool required = false;
    std::string image; ///< of a module, which is not read from the device
    std::vector<uint64_t> relocations;
    std::optional<uint64_t> region;
  };

  void insert(Candidate candidate);
  Candidate *find(uint64_t address);
  uint64_t include(Candidate &candidate);
  void read_included();
  std::string read(const Range &range) const;
  template <typename IsCertain>
  std::vector<capture::Pointer> find_pointers(const std::string &bytes, uint64_t address, IsCertain is_certain);

  rvxContext context_;
  std::map<uint64_t, Candidate> candidates_; ///< disjoint, by address
  std::vector<const Candidate *> included_;
  std::deque<capture::Region> regions_; ///< those of `included_` that have been read
  uint64_t total_bytes_ = 0;
};

} // namespace rvx::umd
