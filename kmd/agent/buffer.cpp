#include "buffer.h"

#include "error.h"

namespace rvx::kmd::agent {
namespace {

constexpr uint32_t csr_mhartid = 0xf14;
constexpr const char *emulator_symbol = "__rvx_emulate";
/// Enough to keep a network busy, and few enough that a launch does not wait long behind them.
constexpr size_t most_reads_under_way = 4;
/// Few enough that a slow board answers well within the shortest timeout.
constexpr uint64_t most_move_bytes = 16 << 20;

} // namespace

Buffer::Buffer(const Context &context, std::shared_ptr<const Allocation> memory)
    : context_(context), memory_(std::move(memory)), addresses_(memory_) {}

Buffer::~Buffer() {
  unshare(context_);
  if (context_.connection)
    status_of([&] {
      context_.connection->send(wire::Kind::Discard, wire::bytes_of(wire::Range{memory_->offset(), bytes()}));
    });
}

std::unique_ptr<Buffer> Buffer::allocate(const Context &context, uint64_t bytes, unsigned flags) {
  std::unique_ptr<Buffer> buffer(new Buffer(context, context.device.allocate(bytes)));
  buffer->parts_.push_back({0, buffer->bytes(), flags & RVX_MEM_READ_ONLY ? 0 : uint64_t{wire::Writable}});
  if (flags & RVX_MEM_READABLE_GUARD)
    buffer->parts_.push_back({buffer->bytes(), page_bytes(), wire::Zeros});
  buffer->share(context);
  return buffer;
}

std::unique_ptr<Buffer> Buffer::mirror_in(const Context &context) const {
  std::unique_ptr<Buffer> twin(new Buffer(context, context.device.allocate(bytes())));
  twin->addresses_ = addresses_;
  twin->parts_ = parts_;
  twin->share(context);
  return twin;
}

/// A page that is larger than the image's gets the rights of all that it holds.
std::vector<Buffer::Part> Buffer::parts_of(const ElfImage &image) {
  std::vector<Part> parts;
  for (uint64_t page = 0; page < image.bytes(); page += page_bytes()) {
    uint64_t access = 0;
    for (uint64_t offset = page; offset < page + page_bytes(); offset += RVX_PAGE_BYTES)
      access |= (image.is_writable(offset) ? uint64_t{wire::Writable} : 0) |
                (image.is_executable(offset) ? uint64_t{wire::Executable} : 0);
    if (parts.empty() || parts.back().access != access)
      parts.push_back({page, 0, access});
    parts.back().bytes += page_bytes();
  }
  return parts;
}

std::unique_ptr<Buffer> Buffer::load(const Context &context, const ElfImage &image) {
  std::unique_ptr<Buffer> module(new Buffer(context, context.device.allocate(image.bytes(), image.alignment())));
  module->parts_ = parts_of(image);
  module->symbols_ = image.symbols();
  CodeOptions &code = module->code_.emplace(CodeOptions{.bytes = module->bytes()});
  if (module->symbols_.contains(emulator_symbol))
    code.emulator = module->symbol(emulator_symbol);

  std::vector<std::byte> content(image.bytes());
  image.load(content.data(), module->address());
  for (const ElfImage::Segment &segment : image.segments())
    if (const auto instructions = std::span(content).subspan(segment.offset, segment.content.size());
        segment.executable) {
      // A kernel that asks where it runs should see the whole device, however short its groups are.
      code.needs_every_hart |= redirect_csr_reads(instructions, csr_mhartid, csr_mhartid);
      replace_instruction(instructions, wire::ecall, wire::trapping_ecall);
    }
  while (!content.empty() && content.back() == std::byte{})
    content.pop_back();
  module->write(0, content);
  module->share(context);
  return module;
}

uint64_t Buffer::symbol(std::string_view name) const {
  const auto found = symbols_.find(name);
  if (found == symbols_.end())
    throw Error(RVX_ERROR_NOT_FOUND, "the module exports no symbol '" + std::string(name) + "'");
  return address() + found->second;
}

void Buffer::share(const Context &other) const {
  if (other.connection != context_.connection)
    refuse_lost_context(context_.connection->why_ended().empty() ? other : context_);
  const uint64_t denied = code_ && &other != &context_ ? uint64_t{wire::Writable} : 0;
  for (const Part &part : parts_)
    other.device.map(other, {.address = address() + part.offset,
                             .bytes = part.bytes,
                             .offset = memory_->offset() + part.offset,
                             .access = part.access & ~denied});
  if (code_ && (code_->needs_every_hart || code_->emulator != 0))
    other.device.set_code_options(other, address(), *code_);
}

// Nobody could act on a failure here, which can only be that the host has no memory for a message.
void Buffer::unshare(const Context &other) const {
  const uint64_t with_readable_guard = bytes() + page_bytes();
  status_of([&] {
    const std::pair allocations(memory_, addresses_);
    other.device.unmap(other, address(), with_readable_guard, std::make_shared<decltype(allocations)>(allocations));
  });
}

// The agent acts on messages in order, so whatever follows a write sees it, and a write needs no answer.

void Buffer::write(uint64_t offset, wire::Bytes bytes) const {
  if (host()) {
    std::memmove(host() + offset, bytes.data(), bytes.size());
    return;
  }
  for (uint64_t done = 0; done < bytes.size(); done += wire::most_copy_bytes) {
    const wire::Bytes piece = bytes.subspan(done, std::min<uint64_t>(bytes.size() - done, wire::most_copy_bytes));
    if (!context_.connection->wait_until_writable())
      refuse_lost_context(context_);
    context_.connection->send(wire::Kind::Write,
                              wire::bytes_of(wire::Range{memory_->offset() + offset + done, piece.size()}), piece);
  }
}

void Buffer::read(uint64_t offset, std::span<std::byte> bytes) const {
  if (host()) {
    std::memmove(bytes.data(), host() + offset, bytes.size());
    return;
  }
  std::deque<std::future<bool>> under_way;
  bool is_whole = true;
  for (uint64_t asked = 0; !under_way.empty() || (is_whole && asked < bytes.size());)
    if (is_whole && asked < bytes.size() && under_way.size() < most_reads_under_way) {
      const auto piece = bytes.subspan(asked, std::min<uint64_t>(bytes.size() - asked, wire::most_copy_bytes));
      under_way.push_back(context_.connection->ask(
          wire::Kind::Read, wire::bytes_of(wire::Range{memory_->offset() + offset + asked, piece.size()}), piece));
      asked += piece.size();
    } else {
      is_whole &= under_way.front().get();
      under_way.pop_front();
    }
  if (!is_whole)
    refuse_lost_context(context_);
}

void Buffer::copy(uint64_t offset, const Buffer &from, uint64_t from_offset, uint64_t bytes) const {
  if (host())
    return write(offset, {from.host() + from_offset, bytes});
  for (uint64_t done = 0; done < bytes; done += most_move_bytes) {
    wire::Move move{memory_->offset() + offset, from.memory_->offset() + from_offset,
                    std::min(bytes - done, most_move_bytes)};
    // The ranges may overlap, so a move upwards starts at the end.
    const uint64_t at = move.to > move.from ? bytes - done - move.bytes : done;
    move.to += at;
    move.from += at;
    context_.connection->send(wire::Kind::Move, wire::bytes_of(move));
    // Moves cost the pipe nothing, so without this wait they could pile up until the agent seemed dead.
    if (!context_.connection->ask(wire::Kind::Ping, {}).get())
      refuse_lost_context(context_);
  }
}

} // namespace rvx::kmd::agent
