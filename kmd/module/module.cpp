#include "module/module.h"

#include "context.h"
#include "error.h"

namespace rvx::kmd {
namespace {

constexpr uint32_t csr_mhartid = 0xf14;
constexpr uint64_t shortest_instruction = 2;

} // namespace

Module::Module(Context &context, std::span<const std::byte> file) : context_(context) {
  const ElfImage image(file);
  bytes_ = round_up(image.bytes(), page_bytes);
  symbols_ = image.symbols();
  const auto memory = context.allocate_for_module(bytes_ + std::max(image.alignment(), page_bytes) - page_bytes);
  allocation_ = memory->address();
  base_ = round_up(allocation_, image.alignment());
  try {
    install(image, *memory);
    sync_code(*memory);
    if (context.device().has_counters() && code_.bytes != 0)
      slots_ = context.device().memory().allocate_contiguous(code_.bytes / shortest_instruction * sizeof(uint64_t));
  } catch (...) {
    context.free_for_module(allocation_);
    throw;
  }
}

Module::~Module() { context_.free_for_module(allocation_); }

void Module::install(const ElfImage &image, const Allocation &memory) {
  std::byte *start = memory.host() + (base_ - allocation_);
  image.load(start, base_);
  const uint32_t trapping_hart_id = context_.device().description().paging ? csr_mhartid : RVX_CSR_HART_ID_ALIAS;
  for (const ElfImage::Segment &segment : image.segments()) {
    if (!segment.executable)
      continue;
    reads_hart_id_ |=
        redirect_csr_reads({start + segment.offset, segment.content.size()}, csr_mhartid, trapping_hart_id);
    if (code_.bytes == 0)
      code_.offset = segment.offset / sizeof(uint64_t) * sizeof(uint64_t);
    code_.bytes = round_up(segment.offset + segment.bytes, sizeof(uint64_t)) - code_.offset;
  }
  context_.protect(base_, bytes_, [&](uint64_t offset) {
    return (image.is_writable(offset) ? pte_writable : pte_readable) |
           (image.is_executable(offset) ? pte_executable : 0);
  });
}

void Module::sync_code(const Allocation &memory) {
  uint64_t address = allocation_;
  for (const Extent extent : memory.pages().extents()) {
    const uint64_t start = std::max(address, base_ + code_.offset);
    const uint64_t end = std::min(address + extent.bytes, base_ + code_.end());
    if (start < end)
      context_.device().queue().sync_code(memory.pages().memory().physical(extent.offset + start - address),
                                          end - start);
    address += extent.bytes;
  }
}

uint64_t Module::symbol(std::string_view name) const {
  const auto found = symbols_.find(name);
  if (found == symbols_.end())
    throw Error(RVX_ERROR_NOT_FOUND, "the module exports no symbol '" + std::string(name) + "'");
  return base_ + found->second;
}

std::vector<rvxInstructionCost> Module::costs() const {
  if (!context_.device().has_counters())
    throw Error(RVX_ERROR_NOT_SUPPORTED, context_.device().why_no_counters());
  std::vector<rvxInstructionCost> costs;
  for (uint64_t i = 0; i < code_.bytes / shortest_instruction; ++i)
    if (const uint64_t slots = load(reinterpret_cast<const uint64_t *>(slots_->host())[i]))
      costs.push_back({code_.offset + i * shortest_instruction, slots});
  return costs;
}

void Module::describe_in(rvx_command &command) const {
  // Whoever asks where a group runs wants to see the whole device, however short the groups are.
  if (reads_hart_id_)
    command.flags |= RVX_LAUNCH_EVERY_HART;
  if (slots_)
    command.launch.profile = {base_ + code_.offset, code_.bytes, slots_->physical()};
}

} // namespace rvx::kmd
