#include "launch/staging.h"

#include "base/settings.h"
#include "launch/observer.h"
#include "memory/svm.h"
#include "rvx/compiler/checks.h"
#include "rvx/kernel/printf.h"

#include <algorithm>
#include <cstdio>
#include <cstring>

namespace rvx::umd {
namespace {

using compiler::CheckRange;

CheckRange range_of(const Allocation &allocation) { return {allocation.place().address, allocation.size()}; }

CheckRange range_of(uint64_t address, uint64_t size, bool is_read_only) {
  return {address, size, is_read_only ? 0 : size};
}

template <typename T>
void append(std::vector<std::byte> &bytes, std::span<const T> values) {
  const std::span<const std::byte> added = std::as_bytes(values);
  bytes.insert(bytes.end(), added.begin(), added.end());
}

/// Ranges that overlap become one, which is read-only if all of them are.
std::vector<CheckRange> sorted_and_disjoint(std::vector<CheckRange> ranges) {
  std::ranges::sort(ranges, {}, &CheckRange::begin);
  std::vector<CheckRange> merged;
  for (const CheckRange &range : ranges) {
    if (!merged.empty() && range.begin < merged.back().begin + merged.back().bytes) {
      CheckRange &last = merged.back();
      last = range_of(last.begin, std::max(last.bytes, range.begin + range.bytes - last.begin),
                      last.writable_bytes == 0 && range.writable_bytes == 0);
    } else if (range.bytes > 0) {
      merged.push_back(range);
    }
  }
  return merged;
}

/// `reachable` is all but the launch's own arguments.
void append_check_table(std::vector<std::byte> &bytes, const Launch &launch, std::vector<CheckRange> reachable) {
  const auto &declared = launch.kernel->info.arguments;
  std::vector<CheckRange> by_argument(declared.size());
  for (const MemoryArgument &argument : launch.memory) {
    const CheckRange range = range_of(argument.address, argument.size, argument.is_read_only);
    if (declared[argument.index].kind != compiler::ArgumentKind::Image)
      by_argument[argument.index] = range;
    if (argument.buffer)
      reachable.push_back(range);
  }
  reachable = sorted_and_disjoint(std::move(reachable));
  const compiler::CheckTable table[] = {{reachable.size()}};
  append<compiler::CheckTable>(bytes, table);
  append<CheckRange>(bytes, by_argument);
  append<CheckRange>(bytes, reachable);
}

ClResult<> stage_printf(StagedLaunch &launch, compiler::ArgumentHeader &header) {
  if (!launch.printf_buffer) {
    auto buffer = launch.space->take_printf_buffer();
    if (!buffer)
      return pass_on(buffer);
    launch.printf_buffer = std::move(*buffer);
  }
  header.printf_buffer = launch.printf_buffer.place().address;
  std::byte start[kernel::printf_header_bytes];
  kernel::reset_printf_buffer(start, launch.printf_buffer.size());
  return copy_bytes(launch.printf_buffer.place(), Place::on_host(start), sizeof start);
}

ClResult<> stage_tables(StagedLaunch &launch, const Context &context, compiler::ArgumentHeader &header) {
  std::vector<CheckRange> reachable;
  size_t size = launch.images.size() * sizeof(rvx_image);
  if (settings().check) {
    reachable = {range_of(launch.printf_buffer), range_of(launch.kernel->program.globals())};
    for (const SvmRange &svm : all_svm(context))
      reachable.push_back(range_of(svm.address, svm.size, svm.is_read_only));
    const size_t ranges = reachable.size() + 1 + launch.memory.size() + launch.kernel->info.arguments.size();
    size += sizeof(compiler::CheckTable) + ranges * sizeof(CheckRange);
  }
  auto scratch = launch.space->take_scratch(size);
  if (!scratch)
    return pass_on(scratch);
  launch.tables = std::move(*scratch);

  const uint64_t base = launch.tables.place().address;
  std::vector<std::byte> bytes;
  for (const auto &[argument_offset, image] : launch.images) {
    const uint64_t address = base + bytes.size();
    std::memcpy(&launch.arguments[argument_offset], &address, sizeof address);
    append<rvx_image>(bytes, {&image, 1});
  }
  if (settings().check) {
    reachable.push_back({base, bytes.size()});
    header.check_table = base + bytes.size();
    append_check_table(bytes, launch, std::move(reachable));
  }
  return copy_bytes(launch.tables.place(), Place::on_host(bytes.data()), bytes.size());
}

ClResult<kernel::PrintfOutput> read_printf(const Allocation &buffer) {
  std::vector<std::byte> bytes(kernel::printf_header_bytes);
  const auto fetch = [&] { return copy_bytes(Place::on_host(bytes.data()), buffer.place(), bytes.size()); };
  return fetch()
      .and_then([&] {
        bytes.resize(kernel::printf_bytes_used(bytes, buffer.size()));
        return fetch();
      })
      .map([&] { return kernel::format_printf_buffer(bytes); });
}

} // namespace

ClResult<> StagedLaunch::stage(Context &context, size_t device_index) {
  if (ClResult<> initialized = kernel->program.initialize_globals(); !initialized)
    return initialized;
  space = &code->space();
  for (const MemoryArgument &argument : memory)
    if (argument.buffer)
      if (auto moved = argument.buffer->acquire(device_index, argument.offset, argument.size, argument.access); !moved)
        return pass_on(moved);

  for (const auto &observer : observers())
    observer->launch_starting(*this, context);
  if (ClResult<> staged = stage_arguments(context); !staged)
    return staged;
  for (const auto &observer : observers())
    observer->launch_staged(*this, context);
  return {};
}

ClResult<> StagedLaunch::stage_arguments(const Context &context) {
  compiler::ArgumentHeader header{.program_globals = kernel->program.globals().place().address};
  ClResult<> outcome;
  if (uses_printf)
    outcome = stage_printf(*this, header);
  if (outcome && (!images.empty() || settings().check))
    outcome = stage_tables(*this, context, header);
  std::memcpy(arguments.data(), &header, sizeof header);
  if (part_of || padded || grid.offset != compiler::Size3{}) {
    const compiler::WholeGrid whole = whole_grid();
    arguments.resize(compiler::whole_grid_offset(arguments.size()));
    append<compiler::WholeGrid>(arguments, {&whole, 1});
  }
  return outcome;
}

rvxLaunchConfig StagedLaunch::config() {
  rvxLaunchConfig config{.function = code->entry(),
                         .work_dim = grid.dimensions,
                         .arguments = arguments.data(),
                         .argument_bytes = arguments.size(),
                         .timeout_ns = settings().timeout_ns * parts,
                         .hart_times = hart_times.empty() ? nullptr : hart_times.data()};
  std::ranges::copy(device_grid().groups, config.num_groups);
  std::ranges::copy(device_grid().local_size, config.local_size);
  std::ranges::copy(grid.offset, config.global_offset);
  return config;
}

void StagedLaunch::unstage(const Context &context) {
  if (printf_buffer) {
    if (const auto output = read_printf(printf_buffer)) {
      std::fwrite(output->text.data(), 1, output->text.size(), stdout);
      std::fflush(stdout);
      if (output->dropped)
        context.report("kernel `" + name() + "` filled the printf buffer; the rest of its output is lost");
    }
    space->give_back_printf_buffer(std::move(printf_buffer));
  }
  if (tables)
    space->give_back(std::move(tables));
}

} // namespace rvx::umd
