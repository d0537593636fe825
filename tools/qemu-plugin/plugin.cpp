// A QEMU plugin that counts what each launch costs, and writes that into the launch's completion.
// For slots, a hart only counts how often each block runs, and prices the blocks when it is done. For cycles, it hands
// its blocks and accesses to the model in timing/, and the last hart that is done puts the harts' times together.
#include "cost.h"
#include "qemu_api.h"
#include "rvx_protocol.h"
#include "timing/device_timer.h"

#include <atomic>
#include <cstdlib>
#include <string_view>
#include <sys/mman.h>
#include <sys/stat.h>
#include <vector>

namespace rvx::counter {
namespace {

constexpr uint64_t shortest_instruction = 2;

TimingFile *timing_file;

void add(uint64_t &word, uint64_t amount) { __atomic_fetch_add(&word, amount, __ATOMIC_RELAXED); }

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
  bool is_dispatcher(uint64_t pc) const {
    return !is_firmware(pc) && pc - control().configuration.dispatcher < RVX_PAGE_BYTES;
  }
  const rvx_control &control() const { return *reinterpret_cast<rvx_control *>(start_ + header().control_offset); }
  const rvx_launch &launch() const { return rings().commands[running_slot()].launch; }
  rvx_counters &counters() const { return rings().completions[running_slot()].counters; }
  rvxLaunchTiming &timing() const { return timing_file->launches[running_slot()]; }
  unsigned harts_in_launch() const { return std::min<uint64_t>(launch().groups, control().configuration.harts); }

  /// Adds to an instruction's word in one of the launch's profile arrays, unless it lies outside the kernel's module.
  void charge(ProfileArray array, uint64_t pc, uint64_t amount) const {
    const auto &profile = launch().profile;
    auto *words = reinterpret_cast<uint64_t *>(start_ + (profile.slots - address_));
    if (pc - profile.code < profile.code_bytes)
      add(words[(array * profile.code_bytes + pc - profile.code) / shortest_instruction], amount);
  }

private:
  const rvx_header &header() const { return *reinterpret_cast<rvx_header *>(start_); }
  rvx_rings &rings() const { return *reinterpret_cast<rvx_rings *>(start_ + header().rings_offset); }
  size_t running_slot() const { return (control().completed + 1) % RVX_RING_SLOTS; }

  char *start_ = nullptr;
  uint64_t address_ = 0;
} memory;

/// Made at the first launch, since only then has the host said how many harts there are. Never freed, as harts are not.
DeviceTimer &device_timer() {
  const rvx_configuration &configuration = memory.control().configuration;
  static auto &timer = *new DeviceTimer(*timing_file, configuration.harts, configuration.cores_per_cluster);
  return timer;
}

const OwnInstruction *find_own_instruction(uint32_t bits) {
  for (const OwnInstruction &own : std::span(timing_file->own_instructions, timing_file->own_instruction_count))
    if (own.form.matches(bits))
      return &own;
  return nullptr;
}

bool accesses_writable_csr(const Instruction &instruction) {
  const rvx_configuration &configuration = memory.control().configuration;
  const Fields fields{instruction.bits};
  for (uint32_t i = 0; i < configuration.csr_count && fields.opcode() == System; ++i)
    if (configuration.csrs[i].number == fields.field(20, 12))
      return configuration.csr_writable[i] != 0;
  return false;
}

class RVX_CACHE_LINE Hart {
public:
  void start(unsigned index) {
    index_ = index;
    vtype_ = qemu::find_register("vtype");
    vl_ = qemu::find_register("vl");
    mcause_ = qemu::find_register("mcause");
    mepc_ = qemu::find_register("mepc");
    constexpr std::string_view names[] = {"zero", "ra", "sp", "gp", "tp",  "t0",  "t1", "t2", "fp", "s1", "a0",
                                          "a1",   "a2", "a3", "a4", "a5",  "a6",  "a7", "s2", "s3", "s4", "s5",
                                          "s6",   "s7", "s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6"};
    std::transform(names + 1, std::end(names), integers_ + 1, qemu::find_register);
  }

  void run(const Block &block) {
    if (!counting_) {
      if (resume_pc_ == 0 || block.instructions.front().pc != resume_pc_)
        return;
      resume_pc_ = 0;
      counting_ = true;
    }
    if (block.index >= tallies_.size() || tallies_[block.index].runs == 0 ||
        (block.depends_on_vector_state && (state_is_stale_ || tallies_[block.index].state != state_))) [[unlikely]]
      prepare(block);
    ++tallies_[block.index].runs;
    state_is_stale_ |= block.changes_vector_state;
    last_block_ = &block;
    timer_->enter(block, state_);
  }

  const HartTimer &timer() const { return *timer_; }

  void time_element(const Instruction &instruction, uint64_t address) {
    if (counting_ && !is_in_scratchpad(address))
      timer_->access(instruction, address);
  }

  void time_vector_access(const Instruction &instruction) {
    if (!counting_)
      return;
    const Fields fields{instruction.bits};
    const uint64_t stride = fields.is_unit_stride() ? 0 : qemu::read_register(integers_[fields.rs2()]);
    if (const uint64_t address = qemu::read_register(integers_[fields.rs1()]); !is_in_scratchpad(address))
      timer_->access(instruction, address, stride, footprint_of(instruction.bits, state_, timing_file->costs.vlen / 8));
  }

  void access(bool is_store, uint64_t bytes) {
    if (counting_)
      (is_store ? total_.bytes_stored : total_.bytes_loaded) += bytes;
  }

  void mark(uint32_t mark, uint64_t pc) {
    if (!std::exchange(is_in_launch_, mark != RVX_MARK_PUBLISH))
      start_launch();
    timer_->leave(pc);
    if (mark != RVX_MARK_COUNT)
      resume_pc_ = 0;
    counting_ = mark == RVX_MARK_COUNT && resume_pc_ == 0;
    state_is_stale_ = true;
    last_block_ = nullptr;
    if (mark == RVX_MARK_PUBLISH)
      publish();
  }

  /// The last block was counted whole, so this takes back the instructions that the trap kept from running. Interrupts
  /// and page faults differ from run to run, so their handling is not counted; a faulting instruction runs again.
  /// Nor is the emulation of what the real device does itself, and counting goes on at the next instruction.
  void trap() {
    constexpr uint64_t illegal_instruction = 2, load_page_fault = 13, store_page_fault = 15;
    const uint64_t cause = qemu::read_register(mcause_), pc = qemu::read_register(mepc_);
    const bool is_interrupt = cause >> 63, runs_again = cause == load_page_fault || cause == store_page_fault;
    if (counting_ && last_block_ && !is_interrupt && pc >= last_block_->instructions.front().pc)
      for (const Instruction &instruction : last_block_->instructions)
        if (instruction.pc > pc || (instruction.pc == pc && runs_again))
          charge(instruction, tallies_[last_block_->index].state, -uint64_t{1});
    if (counting_)
      is_interrupt ? timer_->leave(pc) : timer_->trap(pc, runs_again);
    if (counting_ && cause == illegal_instruction && last_block_)
      for (const Instruction &instruction : last_block_->instructions)
        if (instruction.pc == pc && (instruction.own || accesses_writable_csr(instruction)))
          resume_pc_ = pc + sizeof instruction.bits;
    counting_ &= !is_interrupt && !runs_again && resume_pc_ == 0;
  }

private:
  struct Tally {
    uint64_t runs = 0;
    VectorState state;
  };

  /// The caches do not see such an access, so it costs what a hit in the first level does.
  bool is_in_scratchpad(uint64_t address) const { return address - scratchpad_ < scratchpad_bytes_; }

  /// Gives the block a tally under the present vector state.
  [[gnu::noinline]] void prepare(const Block &block) {
    if (block.depends_on_vector_state && std::exchange(state_is_stale_, false))
      state_ = {static_cast<uint32_t>(qemu::read_register(vtype_)), static_cast<uint32_t>(qemu::read_register(vl_))};
    if (block.index >= tallies_.size())
      tallies_.resize(2 * block.index + 1);
    Tally &tally = tallies_[block.index];
    if (tally.runs == 0)
      blocks_run_.push_back(&block);
    else if (block.depends_on_vector_state && tally.state != state_)
      price(block);
    tally.state = state_;
  }

  void charge(const Instruction &instruction, VectorState state, uint64_t runs) {
    const Cost cost = instruction.own ? cost_of_own(instruction.own->form.has_vectors(), state)
                                      : cost_of(instruction.bits, state, memory.control().identity.vlen / 8);
    total_.instructions += runs;
    total_.slots += runs * cost.slots;
    total_.bytes_loaded += runs * cost.bytes_loaded;
    total_.bytes_stored += runs * cost.bytes_stored;
    memory.charge(ProfileSlots, instruction.pc, runs * cost.slots);
  }

  void price(const Block &block) {
    Tally &tally = tallies_[block.index];
    for (const Instruction &instruction : block.instructions)
      charge(instruction, tally.state, tally.runs);
    tally.runs = 0;
  }

  void start_launch() {
    if (!timer_)
      timer_ = device_timer().make_hart_timer();
    scratchpad_ = memory.control().configuration.hart[index_].local_memory;
    scratchpad_bytes_ = memory.control().configuration.scratchpad_bytes;
    const unsigned harts = memory.harts_in_launch();
    timer_->start_launch(memory.launch().profile.code, harts == 1 ? 0 : most_logged_requests / harts);
  }

  void publish() {
    timer_->end_launch([](uint64_t pc, Cycles cycles) {
      memory.charge(ProfileCycles, pc, cycles[Real]);
      memory.charge(ProfileComputeCycles, pc, cycles[Perfect]);
    });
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

  unsigned index_ = 0;
  uint64_t scratchpad_ = 0, scratchpad_bytes_ = 0;
  uint64_t resume_pc_ = 0; ///< not 0 while an instruction is being emulated
  std::unique_ptr<HartTimer> timer_;
  bool is_in_launch_ = false, counting_ = false, state_is_stale_ = true;
  VectorState state_;
  const Block *last_block_ = nullptr;
  std::vector<Tally> tallies_; ///< by the block's index
  std::vector<const Block *> blocks_run_;
  rvx_counters total_{};
  QemuRegister *vtype_ = nullptr, *vl_ = nullptr, *mcause_ = nullptr, *mepc_ = nullptr;
  QemuRegister *integers_[32]{}; ///< null for x0, which then reads as 0
};

// Neither harts nor blocks are ever freed: QEMU does not say when it drops a block, and its harts run until it exits.
Hart *const harts = new Hart[RVX_MAX_HARTS];
std::atomic<size_t> blocks_made;
std::atomic<unsigned> harts_done; ///< with the running launch

/// The other harts of the launch wait for the next one, which cannot start before this hart has left.
void time_launch() {
  std::vector<const HartTimer *> timers;
  for (const Hart &hart : std::span(harts, memory.harts_in_launch()))
    timers.push_back(&hart.timer());
  memory.timing() = device_timer().combine(timers);
  harts_done = 0;
}

/// 0 unless the instruction is one of the firmware's marks.
uint32_t mark_of(const Instruction &instruction) {
  constexpr uint32_t slti_zero_zero = 0x02013, without_immediate = 0xfffff, immediate_shift = 20;
  const bool is_mark = (instruction.bits & without_immediate) == slti_zero_zero && memory.is_firmware(instruction.pc);
  return is_mark ? instruction.bits >> immediate_shift : 0;
}

[[gnu::flatten]] void on_block(unsigned hart, void *block) { harts[hart].run(*static_cast<Block *>(block)); }

void on_mark(unsigned hart, void *block) {
  const Instruction &instruction = static_cast<Block *>(block)->instructions[0];
  harts[hart].mark(mark_of(instruction), instruction.pc);
  if (mark_of(instruction) == RVX_MARK_PUBLISH && ++harts_done == memory.harts_in_launch())
    time_launch();
}

void on_trap(unsigned hart, void *block) {
  harts[hart].trap();
  on_block(hart, block);
}

[[gnu::flatten]] void on_element(unsigned hart, uint32_t, uint64_t address, void *instruction) {
  harts[hart].time_element(*static_cast<Instruction *>(instruction), address);
}

void on_masked_element(unsigned hart, uint32_t access, uint64_t address, void *instruction) {
  harts[hart].access(qemu_plugin_mem_is_store(access), uint64_t{1} << qemu_plugin_mem_size_shift(access));
  on_element(hart, access, address, instruction);
}

void on_vector_access(unsigned hart, void *instruction) {
  harts[hart].time_vector_access(*static_cast<Instruction *>(instruction));
}

void watch_accesses(QemuInstruction *handle, Instruction &instruction) {
  const Addressing addressing = addressing_of(instruction.bits);
  instruction.stores = is_store(instruction.bits);
  instruction.is_scalar_load = !instruction.stores && !Fields{instruction.bits}.is_vector_access();
  if (addressing == Addressing::Computed)
    qemu_plugin_register_vcpu_insn_exec_cb(handle, on_vector_access, QemuReadsRegisters, &instruction);
  else if (addressing == Addressing::Reported)
    qemu_plugin_register_vcpu_mem_cb(handle, is_masked_access(instruction.bits) ? on_masked_element : on_element,
                                     QemuReadsNoRegisters, QemuLoadsAndStores, &instruction);
}

void on_translation(QemuBlock *translated) {
  auto *block = new Block{blocks_made++, std::vector<Instruction>(qemu_plugin_tb_n_insns(translated))};
  for (uint32_t i = 0; i < block->instructions.size(); ++i) {
    QemuInstruction *handle = qemu_plugin_tb_get_insn(translated, i);
    Instruction &instruction = block->instructions[i] = {.pc = qemu_plugin_insn_vaddr(handle), .index = i};
    qemu_plugin_insn_data(handle, &instruction.bits, sizeof instruction.bits);
    const OwnInstruction *own = instruction.own = find_own_instruction(instruction.bits);
    block->depends_on_vector_state |= own ? own->form.has_vectors() : depends_on_vector_state(instruction.bits);
    block->changes_vector_state |= !own && changes_vector_state(instruction.bits);
    const bool dispatches = memory.is_dispatcher(instruction.pc);
    block->claims_work_groups |= dispatches && Fields{instruction.bits}.opcode() == Atomic;
    block->is_kernel = !dispatches && !memory.is_firmware(instruction.pc);
    // The firmware's addresses change with the launch's place in the ring, so its accesses count as hits.
    if (block->is_kernel && !own)
      watch_accesses(handle, instruction);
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

/// The options are `memory`, the descriptor of QEMU's RAM, and the firmware's `offset` in it and physical `address`;
/// and `timing`, the descriptor of a TimingFile.
__attribute__((visibility("default"))) int qemu_plugin_install(PluginId id, const QemuInfo *info, int count,
                                                               char **options) {
  if (!memory.map(static_cast<int>(option(count, options, "memory=")), option(count, options, "offset="),
                  option(count, options, "address=")))
    return 1;
  void *timing = mmap(nullptr, sizeof(TimingFile), PROT_READ | PROT_WRITE, MAP_SHARED,
                      static_cast<int>(option(count, options, "timing=")), 0);
  if (timing == MAP_FAILED)
    return 1;
  timing_file = static_cast<TimingFile *>(timing);
  return qemu::connect(id, info, [](unsigned hart) { harts[hart].start(hart); }, on_translation) ? 0 : 1;
}
}

} // namespace rvx::counter
