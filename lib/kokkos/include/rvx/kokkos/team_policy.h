// TeamPolicy and its member type. rvx/offload/team.h says how a team's threads and vector lanes become work-items.
#pragma once

#include <Kokkos_Atomic.hpp>
#include <Kokkos_Parallel.hpp>
#include <rvx/offload/league.h>

namespace rvx::kokkos {

class TeamMember {
public:
  using execution_space = Rvx;
  using scratch_memory_space = Rvx::scratch_memory_space;
  using team_handle = TeamMember;

  explicit TeamMember(const offload::Team &team)
      : team_(team), scratch_(team.scratch[0], team.scratch_bytes[0], team.scratch[1], team.scratch_bytes[1]) {}

  int league_rank() const { return team_.league_rank; }
  int league_size() const { return team_.league_size; }
  int team_rank() const { return team_.rank(); }
  int team_size() const { return team_.size(); }
  void team_barrier() const { team_.barrier(); }

  const scratch_memory_space &team_shmem() const { return team_scratch(0); }
  const scratch_memory_space &team_scratch(int level) const { return scratch_.set_team_thread_mode(level, 1, 0); }
  const scratch_memory_space &thread_scratch(int level) const {
    return scratch_.set_team_thread_mode(level, team_size(), team_rank());
  }

  template <typename T>
  void team_broadcast(T &value, int from) const {
    team_.broadcast(value, from);
  }
  template <typename Closure, typename T>
  void team_broadcast(const Closure &closure, T &value, int from) const {
    if (team_rank() == from)
      closure(value);
    team_.broadcast(value, from);
  }

  template <typename Reducer>
  void team_reduce(const Reducer &reducer) const {
    team_reduce(reducer, reducer.reference());
  }
  template <typename Reducer>
  void team_reduce(const Reducer &reducer, typename Reducer::value_type &value) const {
    using Value = typename Reducer::value_type;
    Value joined = value;
    team_.reduce(joined, [&](Value &into, const Value &other) { reducer.join(into, other); });
    reducer.reference() = joined;
  }

  /// Adds the team's sum to `*shared_total`. Returns what that held before, plus the values of the lower ranks.
  template <typename T>
  T team_scan(const T &value, T *shared_total = nullptr) const {
    T prefix = value, total{}, start{};
    team_.scan(prefix, total, [](T &into, const T &other) { into += other; });
    if (shared_total) {
      if (team_rank() == 0)
        start = Kokkos::atomic_fetch_add(shared_total, total);
      team_.broadcast(start, 0);
    }
    return start + prefix;
  }

  template <typename... Arguments>
  static void vector_reduce(const Arguments &...) {}

  const offload::Team &impl_team() const { return team_; }

private:
  offload::Team team_;
  scratch_memory_space scratch_;
};

} // namespace rvx::kokkos

namespace Kokkos::Impl {

template <typename... Properties>
class TeamPolicyInternal<rvx::kokkos::Rvx, Properties...> : public PolicyTraits<Properties...> {
  using Rvx = rvx::kokkos::Rvx;

  /// A size, or Kokkos::AUTO.
  struct Request {
    Request(int size) : size(size) {}
    Request(const AUTO_t &) : is_auto(true) {}
    int size = 1;
    bool is_auto = false;
  };

  /// As many doubles as fill a group of eight vector registers, at the default VLEN of 256.
  static constexpr int preferred_team_size = 32;
  static constexpr int largest_team_size = 256;

public:
  using execution_policy = TeamPolicyInternal;
  using traits = PolicyTraits<Properties...>;
  using execution_space = Rvx;
  using member_type = rvx::kokkos::TeamMember;

  template <typename, typename...>
  friend class TeamPolicyInternal;

  TeamPolicyInternal(int league_size, Request team_size, Request vector_length = 1)
      : league_size_(league_size), team_size_(team_size.size), auto_team_size_(team_size.is_auto),
        auto_vector_length_(vector_length.is_auto), vector_length_(vector_length.size) {
    if (league_size < 0 || team_size.size < 1 || team_size.size > largest_team_size)
      throw_runtime_exception("Kokkos::TeamPolicy<Rvx>: cannot have " + std::to_string(league_size) + " teams of " +
                              std::to_string(team_size.size) + " threads; a team has 1 to " +
                              std::to_string(largest_team_size));
  }
  TeamPolicyInternal(const Rvx &, int league_size, Request team_size, Request vector_length = 1)
      : TeamPolicyInternal(league_size, team_size, vector_length) {}

  template <typename... Others>
  TeamPolicyInternal(const TeamPolicyInternal<Rvx, Others...> &other)
      : league_size_(other.league_size_), team_size_(other.team_size_), auto_team_size_(other.auto_team_size_),
        auto_vector_length_(other.auto_vector_length_), vector_length_(other.vector_length_),
        chunk_size_(other.chunk_size_), team_scratch_{other.team_scratch_[0], other.team_scratch_[1]},
        thread_scratch_{other.thread_scratch_[0], other.thread_scratch_[1]} {}

  const Rvx &space() const { return space_; }
  int league_size() const { return league_size_; }
  int team_size() const { return auto_team_size_ ? team_size_recommended(0, ParallelForTag()) : team_size_; }
  int chunk_size() const { return chunk_size_; }
  static int vector_length_max() { return 1024; }

  template <typename Functor, typename... ReducerAndTag>
  int team_size_max(const Functor &functor, const ReducerAndTag &...) const {
    return fitting_team_size(functor, largest_team_size);
  }
  template <typename Functor, typename... ReducerAndTag>
  int team_size_recommended(const Functor &functor, const ReducerAndTag &...) const {
    return fitting_team_size(functor, preferred_team_size);
  }

  /// Some local memory is kept for the values that a team's threads exchange.
  static int scratch_size_max(int level) {
    const size_t local = rvx::offload::device_info().local_bytes;
    constexpr size_t most_exchange_bytes = 32 << 10, most_global_bytes = 32 << 20;
    return int(level == 0 ? local - std::min(local / 4, most_exchange_bytes) : most_global_bytes);
  }
  size_t team_scratch_size(int level) const { return team_scratch_[level]; }
  size_t thread_scratch_size(int level) const { return thread_scratch_[level]; }
  size_t scratch_size(int level, int threads = -1) const {
    return team_scratch_[level] + size_t(threads < 0 ? team_size() : threads) * thread_scratch_[level];
  }

  TeamPolicyInternal &set_chunk_size(typename traits::index_type size) {
    chunk_size_ = int(size);
    return *this;
  }
  TeamPolicyInternal &set_scratch_size(int level, const PerTeamValue &bytes) {
    team_scratch_[level] = bytes.value;
    return *this;
  }
  TeamPolicyInternal &set_scratch_size(int level, const PerThreadValue &bytes) {
    thread_scratch_[level] = bytes.value;
    return *this;
  }
  TeamPolicyInternal &set_scratch_size(int level, const PerTeamValue &team, const PerThreadValue &thread) {
    return set_scratch_size(level, team).set_scratch_size(level, thread);
  }

  int impl_vector_length() const { return vector_length_; }
  bool impl_auto_team_size() const { return auto_team_size_; }
  bool impl_auto_vector_length() const { return auto_vector_length_; }
  void impl_set_vector_length(size_t length) {
    vector_length_ = int(length);
    auto_vector_length_ = false;
  }
  void impl_set_team_size(size_t size) {
    team_size_ = int(size);
    auto_team_size_ = false;
  }

  template <typename Functor>
  rvx::offload::League impl_league(const Functor &functor) const {
    const int threads = auto_team_size_ ? team_size_recommended(functor) : team_size_;
    return {league_size_,
            threads,
            {local_scratch(functor, threads), scratch_size(1, threads)},
            lanes_for_one_thread(),
            {local_scratch(functor, 1), scratch_size(1, 1)}};
  }

private:
  /// Threads fill a vector too. So where the team's size is ours to choose, only a long vector is worth giving them up.
  int lanes_for_one_thread() const {
    if (auto_team_size_)
      return vector_length_ >= preferred_team_size / 2 ? vector_length_ : 1;
    return team_size_ != 1 ? 1 : auto_vector_length_ ? preferred_team_size : vector_length_;
  }

  template <typename Functor>
  size_t local_scratch(const Functor &functor, int threads) const {
    if constexpr (std::is_class<Functor>::value)
      return scratch_size(0, threads) + FunctorTeamShmemSize<Functor>::value(functor, threads);
    else
      return scratch_size(0, threads);
  }

  template <typename Functor>
  int fitting_team_size(const Functor &functor, int wanted) const {
    int threads = std::min(wanted, int(rvx::offload::device_info().max_group_items));
    if (const int bound = int(traits::launch_bounds::maxTperB); bound != 0)
      threads = std::min(threads, bound);
    while (threads > 1 && (local_scratch(functor, threads) > size_t(scratch_size_max(0)) ||
                           scratch_size(1, threads) > size_t(scratch_size_max(1))))
      threads /= 2;
    return threads;
  }

  Rvx space_;
  int league_size_, team_size_;
  bool auto_team_size_, auto_vector_length_;
  int vector_length_, chunk_size_ = 1;
  size_t team_scratch_[2] = {0, 0}, thread_scratch_[2] = {0, 0};
};

} // namespace Kokkos::Impl
