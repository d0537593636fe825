#include "module/module.h"

#include "rvx/counter/timing_file.h"

namespace rvx::kmd::ring {
namespace {

constexpr uint32_t csr_mhartid = 0xf14;
constexpr uint64_t shortest_instruction = 2;
constexpr std::string_view emulator_symbol = "__rvx_emulate";

/// An allocation is aligned only to a page, so a larger alignment needs room to move the image up.
uint64_t bytes_to_allocate(const ElfImage &image) {
  return round_up(image.bytes(), page_bytes) + std::max(image.alignment(), page_bytes) - page_bytes;
}

} // namespace

Module::Module(Context &context, const ElfImage &image)
    : Buffer(context, bytes_to_allocate(image), RVX_MEM_READ_ONLY), bytes_(round_up(image.bytes(), page_bytes)),
      symbols_(image.symbols()) {
  align(image.alignment());
  // A kernel that asks where it runs should see the whole device, however short its groups are.
  Context::ProfiledCode options{{.bytes = bytes_, .needs_every_hart = install(image)}};
  sync_code();
  if (context.device().has_counters() && code_.bytes != 0) {
    profile_ = context.device().memory().allocate_contiguous(counter::ProfileArrays * code_.bytes /
                                                             shortest_instruction * sizeof(uint64_t));
    options.profile = {address() + code_.offset, code_.bytes, profile_->physical()};
  }
  options.emulator = emulator();
  if (options.needs_every_hart || options.emulator != 0 || profile_)
    context.set_code_options(address(), options);
}

Module::~Module() { context().forget_code_options(address()); }

uint64_t Module::emulator() const { return symbols_.contains(emulator_symbol) ? symbol(emulator_symbol) : 0; }

void Module::share(Context &other) const {
  other.map_read_only(context(), address(), bytes_);
  if (emulator() != 0)
    other.set_code_options(address(), {{.bytes = bytes_, .emulator = emulator()}});
}

void Module::unshare(Context &other) {
  other.forget_code_options(address());
  Buffer::unshare(other);
}

bool Module::install(const ElfImage &image) {
  image.load(host(), address());
  const uint32_t trapping_hart_id = context().device().description().paging ? csr_mhartid : RVX_CSR_HART_ID_ALIAS;
  bool reads_hart_id = false;
  for (const ElfImage::Segment &segment : image.segments()) {
    if (!segment.executable)
      continue;
    reads_hart_id |=
        redirect_csr_reads({host() + segment.offset, segment.content.size()}, csr_mhartid, trapping_hart_id);
    if (code_.bytes == 0)
      code_.offset = segment.offset / sizeof(uint64_t) * sizeof(uint64_t);
    code_.bytes = round_up(segment.offset + segment.bytes, sizeof(uint64_t)) - code_.offset;
  }
  allocation().pages().publish();
  context().protect(address(), bytes_, [&](uint64_t offset) {
    return (image.is_writable(offset) ? pte_writable : pte_readable) |
           (image.is_executable(offset) ? pte_executable : 0);
  });
  return reads_hart_id;
}

void Module::sync_code() {
  const Pages &pages = allocation().pages();
  for (const Extent extent : pages.extents_of({address() - allocation().address() + code_.offset, code_.bytes}))
    context().device().queue().sync_code(pages.memory().physical(extent.offset), extent.bytes);
}

uint64_t Module::symbol(std::string_view name) const {
  const auto found = symbols_.find(name);
  if (found == symbols_.end())
    throw Error(RVX_ERROR_NOT_FOUND, "the module exports no symbol '" + std::string(name) + "'");
  return address() + found->second;
}

void Module::fetch_profile() const {
  if (!profile_ || !profile_->memory().remote())
    return;
  context().device().queue().wait_until_up();
  profile_->fetch();
}

/// The word of the instruction at this offset from the code's start.
uint64_t Module::counted(size_t array, uint64_t offset) const {
  return load(
      reinterpret_cast<const uint64_t *>(profile_->host())[(array * code_.bytes + offset) / shortest_instruction]);
}

std::vector<rvxInstructionCost> Module::costs() const {
  fetch_profile();
  std::vector<rvxInstructionCost> costs;
  for (uint64_t offset = 0; profile_ && offset < code_.bytes; offset += shortest_instruction)
    if (const uint64_t slots = counted(counter::ProfileSlots, offset))
      costs.push_back({code_.offset + offset, slots});
  return costs;
}

std::vector<rvxInstructionCycles> Module::cycles() const {
  fetch_profile();
  std::vector<rvxInstructionCycles> all;
  for (uint64_t offset = 0; profile_ && offset < code_.bytes; offset += shortest_instruction) {
    const uint64_t cycles = counted(counter::ProfileCycles, offset),
                   compute = counted(counter::ProfileComputeCycles, offset);
    if (cycles != 0 || compute != 0)
      all.push_back({code_.offset + offset, cycles, compute});
  }
  return all;
}

} // namespace rvx::kmd::ring
