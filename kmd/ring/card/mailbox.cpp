#include "card/mailbox.h"

#include <algorithm>
#include <cstring>

namespace rvx::kmd::ring {
namespace {

constexpr uint64_t word_bytes = sizeof(uint64_t);

/// Below this, the second request that a bulk write needs costs more than hart 0's copy.
constexpr uint64_t least_bulk_bytes = 4 * page_bytes;

/// So that a piece always fits an empty request.
constexpr uint64_t longest_piece = RVX_MAILBOX_BYTES - page_bytes;

/// The part of a transfer that shares no cache line with other data, whatever the size of a line; empty if it is short.
Extent bulk_of(Extent extent) {
  const uint64_t start = round_up(extent.offset, page_bytes), end = extent.end() / page_bytes * page_bytes;
  return end >= start + least_bulk_bytes ? Extent{start, end - start} : Extent{extent.end(), 0};
}

} // namespace

Mailbox::Mailbox(Link &link, uint64_t offset, std::function<void()> ring, std::function<void()> wait)
    : link_(link), offset_(offset), ring_(std::move(ring)), wait_(std::move(wait)) {}

uint64_t Mailbox::word_at(size_t member) const {
  uint64_t word = 0;
  link_.read(&word, {offset_ + member, sizeof word});
  return word;
}

void Mailbox::settle() {
  requested_ = word_at(offsetof(rvx_mailbox, requested));
  if (word_at(offsetof(rvx_mailbox, served)) != requested_)
    ring_();
  while (word_at(offsetof(rvx_mailbox, served)) != requested_)
    wait_();
}

void Mailbox::add(rvx_operation_kind kind, Extent extent) {
  const uint64_t data_bytes = kind == RVX_OPERATION_WRITE ? round_up(extent.bytes, word_bytes) : 0;
  if (request_.size() * word_bytes + sizeof(rvx_operation) + data_bytes > RVX_MAILBOX_BYTES ||
      (kind == RVX_OPERATION_READ && reply_bytes_ + extent.bytes > RVX_MAILBOX_BYTES))
    send();
  request_.insert(request_.end(), {kind, extent.offset, extent.bytes});
}

void Mailbox::write(Extent to, const void *from) {
  for (uint64_t done = 0; done < to.bytes; done += longest_piece) {
    const uint64_t bytes = std::min(longest_piece, to.bytes - done);
    add(RVX_OPERATION_WRITE, {to.offset + done, bytes});
    const size_t start = request_.size();
    request_.resize(start + round_up(bytes, word_bytes) / word_bytes);
    std::memcpy(&request_[start], static_cast<const std::byte *>(from) + done, bytes);
  }
}

void Mailbox::read(void *to, Extent from) {
  for (uint64_t done = 0; done < from.bytes; done += longest_piece) {
    const uint64_t bytes = std::min(longest_piece, from.bytes - done);
    add(RVX_OPERATION_READ, {from.offset + done, bytes});
    reads_.emplace_back(static_cast<std::byte *>(to) + done, bytes);
    reply_bytes_ += round_up(bytes, word_bytes);
  }
}

void Mailbox::send() {
  if (request_.empty())
    return;
  // The length lies just before the operations, so that one write takes both.
  static_assert(offsetof(rvx_mailbox, request) == offsetof(rvx_mailbox, request_bytes) + word_bytes);
  request_.insert(request_.begin(), request_.size() * word_bytes);
  link_.write({offset_ + offsetof(rvx_mailbox, request_bytes), request_.size() * word_bytes}, request_.data());
  request_.clear();
  link_.write({offset_ + offsetof(rvx_mailbox, requested), word_bytes}, &++requested_);
  ring_();
  while (word_at(offsetof(rvx_mailbox, served)) != requested_)
    wait_();

  uint64_t next = offset_ + offsetof(rvx_mailbox, reply);
  for (const std::span<std::byte> to : std::exchange(reads_, {})) {
    link_.read(to.data(), {next, to.size()});
    next += round_up(to.size(), word_bytes);
  }
  reply_bytes_ = 0;
}

void Mailbox::write_in_bulk(Extent to, const std::byte *from) {
  const Extent bulk = bulk_of(to);
  if (bulk.bytes != 0) {
    // A dirty line would later be written back over our data. And a hart may prefetch a line while we write.
    add(RVX_OPERATION_FLUSH, bulk);
    send();
    link_.write(bulk, from + (bulk.offset - to.offset));
    add(RVX_OPERATION_FLUSH, bulk);
  }
  write({to.offset, bulk.offset - to.offset}, from);
  write({bulk.end(), to.end() - bulk.end()}, from + (bulk.end() - to.offset));
  send();
}

void Mailbox::read_in_bulk(std::byte *to, Extent from) {
  const Extent bulk = bulk_of(from);
  if (bulk.bytes != 0)
    add(RVX_OPERATION_FLUSH, bulk);
  read(to, {from.offset, bulk.offset - from.offset});
  read(to + (bulk.end() - from.offset), {bulk.end(), from.end() - bulk.end()});
  send();
  if (bulk.bytes != 0)
    link_.read(to + (bulk.offset - from.offset), bulk);
}

} // namespace rvx::kmd::ring
