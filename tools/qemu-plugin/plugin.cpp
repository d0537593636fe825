// A QEMU plugin that counts what each launch costs, and writes that into the launch's completion.
// While a hart runs, it only counts how often each block does. The blocks are priced when the hart is done.
#include "cost.h"
#include "qemu_api.h"
#include "rvx_protocol.h"

#include <atomic>
#include <cstdlib>
#include <string_view>
#include <sys/mman.h>
#include <sys/stat.h>
#include <vector>

namespace rvx::counter {
namespace {

constexpr uint64_t shortest_instruction = 2;

struct Instruction {
  uint64_t pc;
  uint32_t bits;
};

/// Straight-line code as QEMU has translated it. Every `vsetvl` ends a block, so it runs under one vector state.
struct Block {
  size_t index = 0;
  std::vector<Instruction> instructions;
  bool depends_on_vector_state = false, changes_vector_state = false;
};

/// The device's memory, from the firmware's header on.
class Memory {
public:
  bool map(int fd, uint64_t offset, uint64_t address) {
    struct stat status{};
    if (fstat(fd, &status) != 0)
      return false;
    void *start =
        mmap(nullptr, status.st_size - offset, PROT_READ | PROT_WRITE, MAP_SHARED, fd, static_cast<off_t>(offset));
    start_ = static_cast<char *>(start);
    address_ = address;
    return start != MAP_FAILED && madvise(start, status.st_size - offset, MADV_DONTDUMP) == 0 &&
           header().magic == RVX_PROTOCOL_MAGIC && header().version == RVX_PROTOCOL_VERSION;
  }

  bool is_firmware(uint64_t pc) const { return pc - address_ < header().dispatcher_offset; }
  const rvx_control &control() const { return *reinterpret_cast<rvx_control *>(start_ + header().control_offset); }
  const rvx_launch &launch() const { return rings().commands[running_slot()].launch; }
  rvx_counters &counters() const { return rings().completions[running_slot()].counters; }
  uint64_t *words(uint64_t physical) const { return reinterpret_cast<uint64_t *>(start_ + (physical - address_)); }

private:
  const rvx_header &header() const { return *reinterpret_cast<rvx_header *>(start_); }
  rvx_rings &rings() const { return *reinterpret_cast<rvx_rings *>(start_ + header().rings_offset); }
  size_t running_slot() const { return (control().completed + 1) % RVX_RING_SLOTS; }

  char *start_ = nullptr;
  uint64_t address_ = 0;
} memory;

void add(uint64_t &word, uint64_t amount) { __atomic_fetch_add(&word, amount, __ATOMIC_RELAXED); }

class RVX_CACHE_LINE Hart {
public:
  void find_registers() {
    vtype_ = qemu::find_register("vtype");
    vl_ = qemu::find_register("vl");
    mcause_ = qemu::find_register("mcause");
    mepc_ = qemu::find_register("mepc");
  }

  void run(const Block &block) {
    if (!counting_)
      return;
    if (block.depends_on_vector_state && state_is_stale_) {
      state_ = {static_cast<uint32_t>(qemu::read_register(vtype_)), static_cast<uint32_t>(qemu::read_register(vl_))};
      state_is_stale_ = false;
    }
    if (block.index >= tallies_.size())
      tallies_.resize(2 * block.index + 1);
    Tally &tally = tallies_[block.index];
    if (tally.runs == 0)
      blocks_run_.push_back(&block);
    else if (block.depends_on_vector_state && tally.state != state_)
      price(block);
    tally.state = state_;
    ++tally.runs;
    state_is_stale_ |= block.changes_vector_state;
    last_block_ = &block;
  }

  void access(bool is_store, uint64_t bytes) { (is_store ? total_.bytes_stored : total_.bytes_loaded) += bytes; }

  void mark(uint32_t mark) {
    counting_ = mark == RVX_MARK_COUNT;
    state_is_stale_ = true;
    last_block_ = nullptr;
    if (mark == RVX_MARK_PUBLISH)
      publish();
  }

  /// The last block was counted whole, so this takes back the instructions that the trap kept from running. Interrupts
  /// and page faults differ from run to run, so their handling is not counted; a faulting instruction runs again.
  void trap() {
    constexpr uint64_t load_page_fault = 13, store_page_fault = 15;
    const uint64_t cause = qemu::read_register(mcause_), pc = qemu::read_register(mepc_);
    const bool is_interrupt = cause >> 63, runs_again = cause == load_page_fault || cause == store_page_fault;
    if (counting_ && last_block_ && !is_interrupt && pc >= last_block_->instructions.front().pc)
      for (const Instruction &instruction : last_block_->instructions)
        if (instruction.pc > pc || (instruction.pc == pc && runs_again))
          charge(instruction, tallies_[last_block_->index].state, -uint64_t{1});
    counting_ &= !is_interrupt && !runs_again;
  }

private:
  struct Tally {
    uint64_t runs = 0;
    VectorState state;
  };

  void charge(const Instruction &instruction, VectorState state, uint64_t runs) {
    const Cost cost = cost_of(instruction.bits, state, memory.control().identity.vlen / 8);
    total_.instructions += runs;
    total_.slots += runs * cost.slots;
    total_.bytes_loaded += runs * cost.bytes_loaded;
    total_.bytes_stored += runs * cost.bytes_stored;
    if (const auto &profile = memory.launch().profile; instruction.pc - profile.code < profile.code_bytes)
      add(memory.words(profile.slots)[(instruction.pc - profile.code) / shortest_instruction], runs * cost.slots);
  }

  void price(const Block &block) {
    Tally &tally = tallies_[block.index];
    for (const Instruction &instruction : block.instructions)
      charge(instruction, tally.state, tally.runs);
    tally.runs = 0;
  }

  void publish() {
    for (const Block *block : blocks_run_)
      price(*block);
    blocks_run_.clear();
    rvx_counters &counters = memory.counters();
    add(counters.instructions, total_.instructions);
    add(counters.slots, total_.slots);
    add(counters.bytes_loaded, total_.bytes_loaded);
    add(counters.bytes_stored, total_.bytes_stored);
    total_ = {};
  }

  bool counting_ = false, state_is_stale_ = true;
  VectorState state_;
  const Block *last_block_ = nullptr;
  std::vector<Tally> tallies_; ///< by the block's index
  std::vector<const Block *> blocks_run_;
  rvx_counters total_{};
  QemuRegister *vtype_ = nullptr, *vl_ = nullptr, *mcause_ = nullptr, *mepc_ = nullptr;
};

// Neither harts nor blocks are ever freed: QEMU does not say when it drops a block, and its harts run until it exits.
Hart *const harts = new Hart[RVX_MAX_HARTS];
std::atomic<size_t> blocks_made;

/// 0 unless the instruction is one of the firmware's marks.
uint32_t mark_of(const Instruction &instruction) {
  constexpr uint32_t slti_zero_zero = 0x02013, without_immediate = 0xfffff, immediate_shift = 20;
  const bool is_mark = (instruction.bits & without_immediate) == slti_zero_zero && memory.is_firmware(instruction.pc);
  return is_mark ? instruction.bits >> immediate_shift : 0;
}

void on_block(unsigned hart, void *block) { harts[hart].run(*static_cast<Block *>(block)); }

void on_mark(unsigned hart, void *block) { harts[hart].mark(mark_of(static_cast<Block *>(block)->instructions[0])); }

void on_trap(unsigned hart, void *block) {
  harts[hart].trap();
  on_block(hart, block);
}

void on_masked_access(unsigned hart, uint32_t access, uint64_t, void *) {
  harts[hart].access(qemu_plugin_mem_is_store(access), uint64_t{1} << qemu_plugin_mem_size_shift(access));
}

void on_translation(QemuBlock *translated) {
  auto *block = new Block{blocks_made++};
  for (size_t i = 0; i < qemu_plugin_tb_n_insns(translated); ++i) {
    QemuInstruction *handle = qemu_plugin_tb_get_insn(translated, i);
    Instruction &instruction = block->instructions.emplace_back(Instruction{qemu_plugin_insn_vaddr(handle), 0});
    qemu_plugin_insn_data(handle, &instruction.bits, sizeof instruction.bits);
    block->depends_on_vector_state |= depends_on_vector_state(instruction.bits);
    block->changes_vector_state |= changes_vector_state(instruction.bits);
    if (is_masked_access(instruction.bits))
      qemu_plugin_register_vcpu_mem_cb(handle, on_masked_access, QemuReadsNoRegisters, QemuLoadsAndStores, nullptr);
  }
  const uint32_t mark = mark_of(block->instructions[0]);
  const auto callback = mark == 0 ? on_block : mark == RVX_MARK_TRAP ? on_trap : on_mark;
  qemu_plugin_register_vcpu_tb_exec_cb(translated, callback, QemuReadsRegisters, block);
}

uint64_t option(int count, char **options, std::string_view name) {
  for (int i = 0; i < count; ++i)
    if (std::string_view(options[i]).starts_with(name))
      return std::strtoull(options[i] + name.size(), nullptr, 10);
  return 0;
}

} // namespace

extern "C" {

/// The options are `memory`, the descriptor of QEMU's RAM, and the firmware's `offset` in it and physical `address`.
__attribute__((visibility("default"))) int qemu_plugin_install(PluginId id, const QemuInfo *info, int count,
                                                               char **options) {
  if (!memory.map(static_cast<int>(option(count, options, "memory=")), option(count, options, "offset="),
                  option(count, options, "address=")))
    return 1;
  return qemu::connect(id, info, [](unsigned hart) { harts[hart].find_registers(); }, on_translation) ? 0 : 1;
}
}

} // namespace rvx::counter
