// Launches of teams.
#pragma once

#include "rvx/offload/partials.h"
#include "rvx/offload/team.h"

#include <algorithm>

namespace rvx::offload {

struct League {
  int teams = 0;
  int team_size = 1;
  size_t scratch_bytes[scratch_levels] = {0, 0}; ///< for each team
  /// If this is above 1 and the kernel allows it, a team has one thread with so many vector lanes, and this scratch.
  int lanes = 1;
  size_t one_thread_scratch_bytes[scratch_levels] = {0, 0};
};

namespace detail {

inline constexpr size_t scratch_alignment = 128;

/// Returns the form of `kernel` that is to run, and makes `league.team_size` the number of its work-items.
inline Kernel &choose_kernel(Kernel &kernel, League &league) {
  Kernel *const for_lanes = league.lanes > 1 ? lanes_kernel_of(kernel) : nullptr;
  if (!for_lanes)
    return kernel;
  constexpr int most_lanes = 256; // more would only lengthen the joins
  league.team_size = std::min({league.lanes, most_lanes, int(max_group_items_of(*for_lanes))});
  std::copy_n(league.one_thread_scratch_bytes, scratch_levels, league.scratch_bytes);
  return *for_lanes;
}

struct LeagueMemory {
  League league;
  char *global_scratch;

  size_t stride(int level) const {
    return (league.scratch_bytes[level] + scratch_alignment - 1) & ~(scratch_alignment - 1);
  }

  Team team(int league_rank, char *local_memory) const {
    return {{local_memory + stride(0)},
            league_rank,
            league.teams,
            {local_memory, global_scratch + device::group_id(0) * stride(1)},
            {league.scratch_bytes[0], league.scratch_bytes[1]}};
  }

  /// How many groups one launch may have: `wanted`, or fewer if their scratch in global memory would be too large.
  size_t groups_at_once(size_t wanted) const {
    constexpr size_t budget = 32 << 20;
    wanted = std::min(wanted, size_t(league.teams));
    if (stride(1) == 0)
      return wanted;
    const size_t fitting = std::max<size_t>(device_info().max_allocation_bytes / 2 / stride(1), 1);
    return std::min({wanted, fitting, std::max(budget / stride(1), device_info().harts)});
  }

  Grid grid(const Kernel &kernel, size_t groups) const {
    Grid result;
    result.groups[0] = groups;
    result.items[0] = size_t(league.team_size);
    result.local_bytes = stride(0) + (result.items[0] + 1) * exchange_bytes_of(kernel);
    return result;
  }
};

template <typename Body>
struct ForEachTeam {
  LeagueMemory memory;
  int first;
  Bits<Body> body;

  void operator()(char *local_memory) const { body.value(memory.team(first + int(device::group_id(0)), local_memory)); }
};

/// Each work-group runs several teams in turn, so that there are few partial values to join.
template <typename Task>
struct AccumulateTeams {
  LeagueMemory memory;
  typename Task::value_type *partials;
  Bits<Task> task;

  void operator()(char *local_memory) const {
    const size_t thread = device::items_are_lanes() ? device::group_id(0) : device::global_id(0);
    Accumulator<Task> partial(task.value, partials + thread * task.value.count());
    for (size_t team = device::group_id(0); team < size_t(memory.league.teams); team += device::group_count(0)) {
      task.value(memory.team(int(team), local_memory), partial.get());
      device::barrier(); // the next team reuses this one's scratch memory
    }
    partial.store();
  }
};

} // namespace detail

/// Enqueues `body(team)` for each thread of each team.
template <typename Body>
void for_each(const std::string &label, const League &league, const Body &body) {
  if (league.teams <= 0)
    return;
  using Closure = detail::ForEachTeam<Body>;
  Closure closure{{league, nullptr}, 0, body};
  Kernel &kernel = detail::choose_kernel(kernel_of<Closure>(), closure.memory.league);
  const size_t teams = size_t(league.teams), batch = closure.memory.groups_at_once(teams);
  const Workspace workspace(batch * closure.memory.stride(1));
  closure.memory.global_scratch = workspace.data();
  for (size_t first = 0; first < teams; first += batch) {
    closure.first = int(first);
    offload::enqueue(kernel, &closure, closure.memory.grid(kernel, std::min(batch, teams - first)), label);
  }
}

/// Enqueues `task(team, value)` for each thread of each team, and the join of the values.
template <typename Task>
void reduce(const std::string &label, const League &league, const Task &task, typename Task::value_type *result) {
  using Closure = detail::AccumulateTeams<Task>;
  detail::LeagueMemory memory{league, nullptr};
  if (!detail::is_small<Task>) // the partial value is then in memory, where rvx-c++ cannot see which lanes change it
    memory.league.lanes = 1;
  Kernel &kernel = detail::choose_kernel(kernel_of<Closure>(), memory.league);
  const size_t groups = league.teams > 0 ? memory.groups_at_once(detail::balanced_groups()) : 0;
  const size_t number = groups * (&kernel == &kernel_of<Closure>() ? size_t(league.team_size) : 1);
  const detail::Partials<Task> partials(task, number, result, groups * memory.stride(1));
  memory.global_scratch = partials.extra();
  const Closure closure{memory, partials.data(), task};
  if (groups != 0)
    offload::enqueue(kernel, &closure, memory.grid(kernel, groups), label);
  detail::join_partials(label, task, partials, number);
}

} // namespace rvx::offload
