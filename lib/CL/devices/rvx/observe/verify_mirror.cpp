#include "observe/verify_mirror.h"

#include "launch/staging.h"
#include "memory/svm.h"

#include <algorithm>
#include <cstring>
#include <set>

namespace rvx::umd {
namespace {

/// The host holds up to five copies at once.
constexpr uint64_t max_saved_bytes = uint64_t{1} << 30;

uint64_t word_at(const void *bytes, size_t offset) {
  uint64_t word = 0;
  std::memcpy(&word, static_cast<const std::byte *>(bytes) + offset, sizeof word);
  return word;
}

class MemorySaver {
public:
  MemorySaver(const AddressSpace &space, const Context &context) : space_(space), svm_(all_svm(context)) {}

  void save(uint64_t address, uint64_t size, std::shared_ptr<Buffer> buffer) {
    if (!saved_.insert(address).second)
      return;
    if ((total_bytes_ += size) > max_saved_bytes)
      throw Unverifiable{reasons::no_room};
    SavedRegion &region = regions_.emplace_back(SavedRegion{address, std::string(size, '\0'), std::move(buffer)});
    or_unverifiable(copy_bytes(Place::on_host(region.bytes.data()), {nullptr, space_.kmd().get(), address}, size));
  }

  /// Any aligned word that lies in an SVM allocation, or just past its end, counts as a pointer.
  void follow_pointers(const void *bytes, size_t size) {
    if (svm_.empty())
      return;
    const uint64_t lowest = svm_.front().address, highest = svm_.back().address + svm_.back().size;
    for (size_t offset = 0; offset + sizeof(uint64_t) <= size; offset += sizeof(uint64_t))
      if (const uint64_t word = word_at(bytes, offset); word >= lowest && word <= highest) {
        const SvmRange &svm = *std::prev(std::ranges::upper_bound(svm_, word, {}, &SvmRange::address));
        if (word - svm.address <= svm.size)
          save(svm.address, svm.size, svm.buffer);
      }
  }

  std::vector<SavedRegion> with_all_that_they_lead_to() {
    for (size_t next = 0; next < regions_.size(); ++next)
      follow_pointers(regions_[next].bytes.data(), regions_[next].bytes.size());
    return {std::make_move_iterator(regions_.begin()), std::make_move_iterator(regions_.end())};
  }

private:
  const AddressSpace &space_;
  const std::vector<SvmRange> svm_;
  std::deque<SavedRegion> regions_; ///< a deque, since it grows while one of its elements is being searched
  std::set<uint64_t> saved_;
  uint64_t total_bytes_ = 0;
};

std::unique_ptr<AddressSpace> create_mirror(const AddressSpace &original) {
  uint64_t has_mirrors = 0;
  rvxDeviceGetAttribute(&has_mirrors, RVX_ATTRIBUTE_MIRRORS, original.device().kmd);
  return or_unverifiable(original.create_mirror(), has_mirrors ? reasons::no_room : reasons::no_mirrors);
}

} // namespace

void use_scalar_code(std::span<Launch> launches, bool probe) {
  for (Launch &launch : launches) {
    compiler::Variant variant = launch.variant();
    variant.vectorize = compiler::VectorizeMode::Off;
    variant.check &= !probe;
    launch.code =
        or_unverifiable(probe ? launch.kernel->probe(variant) : launch.kernel->variant(variant), reasons::scalar_fails);
  }
}

std::vector<rvxHartMemory> memory_of_each_hart(const Device &device) {
  std::vector<rvxHartMemory> harts(device.harts);
  for (unsigned hart = 0; hart < device.harts; ++hart)
    if (rvxDeviceGetHartMemory(&harts[hart], hart / device.cores_per_cluster, hart % device.cores_per_cluster,
                               device.kmd) != RVX_SUCCESS)
      throw Unverifiable{reasons::device_fails};
  return harts;
}

std::vector<SavedRegion> save_memory(const Launch &launch, const Context &context) {
  MemorySaver saver(launch.code->space(), context);
  for (const MemoryArgument &argument : launch.memory)
    if (argument.buffer)
      saver.save(argument.address - argument.offset, argument.buffer->size(), argument.buffer);
  if (const Allocation &globals = launch.kernel->program.globals())
    saver.save(globals.place().address, globals.size(), nullptr);
  saver.follow_pointers(launch.arguments.data(), launch.arguments.size());
  return saver.with_all_that_they_lead_to();
}

Mirror::Mirror(const AddressSpace &original, const Context &context, std::span<const SavedRegion> regions)
    : context_(context), regions_(regions), space_(create_mirror(original)) {
  for (const SavedRegion &region : regions) {
    if (rvxMemMirror(&addresses_.emplace_back(), region.address, original.kmd().get(), space_->kmd().get()) !=
        RVX_SUCCESS)
      throw Unverifiable{reasons::no_room};
    // One variable may point at another, and that pointer would lead out of the copy.
    if (!region.buffer && addresses_.back() != region.address)
      throw Unverifiable{reasons::needs_paging};
  }
}

void Mirror::reset() {
  for (size_t index = 0; index < regions_.size(); ++index) {
    const std::string &bytes = regions_[index].bytes;
    or_unverifiable(copy_bytes(place_of(index), Place::on_host(bytes.data()), bytes.size()));
  }
}

Contents Mirror::read() const {
  Contents contents;
  for (size_t index = 0; index < regions_.size(); ++index) {
    std::string &bytes = contents.emplace_back(regions_[index].bytes.size(), '\0');
    or_unverifiable(copy_bytes(Place::on_host(bytes.data()), place_of(index), bytes.size()));
  }
  return contents;
}

uint64_t Mirror::mirrored(uint64_t address) const {
  for (size_t index = 0; index < regions_.size(); ++index)
    if (const uint64_t offset = address - regions_[index].address; offset < regions_[index].bytes.size())
      return addresses_[index] + offset;
  return address;
}

std::optional<uint64_t> Mirror::original_address(uint64_t address) const {
  for (size_t index = 0; index < regions_.size(); ++index)
    if (const uint64_t offset = address - addresses_[index]; offset < regions_[index].bytes.size())
      return regions_[index].address + offset;
  return std::nullopt;
}

// This changes nothing with paging. Without it there is no SVM, so only arguments hold addresses.
void Mirror::translate(Launch &launch) const {
  for (size_t offset = 0; offset + sizeof(uint64_t) <= launch.arguments.size(); offset += sizeof(uint64_t)) {
    uint64_t word = word_at(launch.arguments.data(), offset);
    if (std::ranges::count(launch.memory, word, &MemoryArgument::address) != 0)
      word = mirrored(word);
    std::memcpy(&launch.arguments[offset], &word, sizeof word);
  }
  for (MemoryArgument &argument : launch.memory)
    argument.address = mirrored(argument.address);
  for (auto &[offset, image] : launch.images)
    image.data = mirrored(image.data);
}

Mirror::Ending Mirror::run_one(const Launch &original, uint64_t limit_ns, uint64_t log) {
  StagedLaunch launch(original);
  translate(launch);
  launch.space = space_.get();
  if (launch.uses_printf)
    launch.printf_buffer = or_unverifiable(space_->allocate(space_->device().printf_buffer_bytes(), RVX_MEM_UNCOUNTED));
  or_unverifiable(launch.stage_arguments(context_));
  if (log != 0)
    std::memcpy(&launch.arguments[offsetof(compiler::ArgumentHeader, check_table)], &log, sizeof log);

  rvxLaunchConfig config = launch.config();
  config.timeout_ns = limit_ns;
  const LaunchEnd end = space_->device().run_and_wait(config, space_->kmd().get());
  if (end.status != RVX_SUCCESS && !end.faulted())
    throw Unverifiable{reasons::device_fails};
  return {end.result.fault.cause, end.result.end_ns - end.result.start_ns};
}

Mirror::Ending Mirror::run(Launches launches, uint64_t limit_ns) {
  reset();
  Ending all;
  for (size_t index = 0; index < launches.size() && all.fault == RVX_FAULT_NONE; ++index) {
    const Ending ending = run_one(launches[index], limit_ns);
    all = {ending.fault, all.duration_ns + ending.duration_ns};
  }
  return all;
}

} // namespace rvx::umd
