#include "testing.h"

namespace {

using Teams = Kokkos::TeamPolicy<>;
using Member = Teams::member_type;
using Scratch = Kokkos::View<int *, Kokkos::DefaultExecutionSpace::scratch_memory_space, Kokkos::MemoryUnmanaged>;

constexpr int teams = 11;

/// Runs `is_right` in every thread, in teams that are smaller than a vector and larger.
template <typename Check>
void expect_in_all_threads(const Check &is_right) {
  for (const int size : {3, 40}) {
    Teams policy(teams, size, 4);
    policy.set_scratch_size(0, Kokkos::PerTeam(Scratch::shmem_size(100)));
    policy.set_scratch_size(1, Kokkos::PerThread(Scratch::shmem_size(7)));
    int right = 0;
    Kokkos::parallel_reduce(policy, KOKKOS_LAMBDA(const Member &team, int &count) { count += is_right(team); }, right);
    EXPECT_EQ(right, teams * size) << "in teams of " << size;
  }
}

TEST(Teams, ShareScratchAcrossABarrier) {
  expect_in_all_threads(KOKKOS_LAMBDA(const Member &team) {
    const Scratch shared(team.team_scratch(0), 100), own(team.thread_scratch(1), 7);
    Kokkos::parallel_for(Kokkos::TeamVectorRange(team, 100), [&](int i) { shared(i) = i + team.league_rank(); });
    Kokkos::parallel_for(Kokkos::ThreadVectorRange(team, 7), [&](int i) { own(i) = i * team.team_rank(); });
    team.team_barrier();
    return shared(99 - team.team_rank()) == 99 - team.team_rank() + team.league_rank() &&
           own(6) == 6 * team.team_rank();
  });
}

TEST(Teams, NestReductions) {
  expect_in_all_threads(KOKKOS_LAMBDA(const Member &team) {
    double sum = -1;
    Kokkos::parallel_reduce(
        Kokkos::TeamThreadRange(team, 5, 55),
        [&](int i, double &outer) {
          int most = 0;
          Kokkos::parallel_reduce(
              Kokkos::ThreadVectorRange(team, 4), [&](int j, int &best) { best = i * j > best ? i * j : best; },
              Kokkos::Max<int>(most));
          Kokkos::single(Kokkos::PerThread(team), [&] { outer += most; });
        },
        sum);
    int least = team.team_rank() + team.league_rank();
    team.team_reduce(Kokkos::Min<int>(least));
    return sum == 3 * 1475 && least == team.league_rank();
  });
}

/// The largest of -1 - i, which a sum's zero would hide, and then doubled.
struct TwiceTheLargest {
  using value_type = int;
  KOKKOS_FUNCTION void operator()(int i, int &most) const { join(most, -1 - i); }
  KOKKOS_FUNCTION void init(int &most) const { most = -1000; }
  KOKKOS_FUNCTION void join(int &most, const int &other) const { most = other > most ? other : most; }
  KOKKOS_FUNCTION void final(int &most) const { most *= 2; }
};

struct OnlyJoins {
  using value_type = int;
  KOKKOS_FUNCTION void operator()(int i, int &most) const { join(most, i); }
  KOKKOS_FUNCTION void join(int &most, const int &other) const { most = other > most ? other : most; }
};

struct MeanOfHundred : Kokkos::Sum<int> {
  using reducer = MeanOfHundred;
  KOKKOS_FUNCTION explicit MeanOfHundred(int &mean) : Kokkos::Sum<int>(mean) {}
  KOKKOS_FUNCTION void final(int &sum) const { sum /= 100; }
};

template <typename Range>
KOKKOS_FUNCTION bool reduces_by_own_operations(const Range &hundred) {
  int twice = 0, largest = 0, mean = 0, most = 0;
  double sum = -1;
  Kokkos::parallel_reduce(hundred, TwiceTheLargest(), twice);
  Kokkos::parallel_reduce(hundred, OnlyJoins(), largest);
  Kokkos::parallel_reduce(hundred, [](int i, int &total) { total += 2 * i; }, MeanOfHundred(mean));
  const auto both = [](int i, double &total, int &best) { total += i, best = i > best ? i : best; };
  Kokkos::parallel_reduce(hundred, both, sum, Kokkos::Max<int>(most));
  return twice == -2 && largest == 99 && mean == 99 && sum == 4950 && most == 99;
}

TEST(Teams, NestReductionsWithTheirOwnOperationsAndSeveralResults) {
  expect_in_all_threads(KOKKOS_LAMBDA(const Member &team) {
    // Every thread must make all three calls, since two of them have barriers.
    const bool by_threads = reduces_by_own_operations(Kokkos::TeamThreadRange(team, 100));
    const bool by_both = reduces_by_own_operations(Kokkos::TeamVectorRange(team, 100));
    return reduces_by_own_operations(Kokkos::ThreadVectorRange(team, 100)) && by_threads && by_both;
  });
}

/// Its members have the names of a reduction's operations, and other purposes.
struct SumWithHelpers {
  int *calls;
  KOKKOS_FUNCTION void operator()(int i, int &sum) const { sum += i; }
  KOKKOS_FUNCTION void init(int) const { ++*calls; }
  KOKKOS_FUNCTION int join(int first, int second) const { return first * second; }
  KOKKOS_FUNCTION void final(const long &) const { ++*calls; }
};

struct ProductOfAnyType {
  KOKKOS_FUNCTION void operator()(int i, int &product) const { product *= i; }
  template <typename T>
  KOKKOS_FUNCTION void init(T &&product) const {
    product = 1;
  }
  template <typename T>
  KOKKOS_FUNCTION void join(T &into, const T &other) const {
    into *= other;
  }
};

TEST(Teams, TakeForAReductionsOperationsOnlyThoseThatChangeItsValue) {
  expect_in_all_threads(KOKKOS_LAMBDA(const Member &team) {
    int calls = 0, sum = 0, product = 0;
    Kokkos::parallel_reduce(Kokkos::TeamThreadRange(team, 100), SumWithHelpers{&calls}, sum);
    Kokkos::parallel_reduce(Kokkos::TeamThreadRange(team, 1, 8), ProductOfAnyType(), product);
    return calls == 0 && sum == 4950 && product == 5040;
  });
}

TEST(Teams, ScanAndBroadcast) {
  expect_in_all_threads(KOKKOS_LAMBDA(const Member &team) {
    bool right = true;
    Kokkos::parallel_scan(Kokkos::TeamThreadRange(team, 90), [&](int i, long &prefix, bool is_final) {
      right &= !is_final || prefix == i * (i - 1) / 2;
      prefix += i;
    });
    int chosen = 0, last = team.team_rank();
    Kokkos::single(Kokkos::PerTeam(team), [&](int &value) { value = 7 + team.league_rank(); }, chosen);
    team.team_broadcast(last, team.team_size() - 1);
    const int before = team.team_scan(2);
    return right && chosen == 7 + team.league_rank() && last == team.team_size() - 1 && before == 2 * team.team_rank();
  });
}

TEST(Teams, AreSizedToTheirScratch) {
  const auto nothing = KOKKOS_LAMBDA(const Member &){};
  Teams policy(1, Kokkos::AUTO);
  EXPECT_EQ(policy.team_size_max(nothing, Kokkos::ParallelForTag()), 256);
  policy.set_scratch_size(0, Kokkos::PerThread(Teams::scratch_size_max(0) / 5));
  EXPECT_EQ(policy.team_size_recommended(nothing, Kokkos::ParallelForTag()), 4);
}

} // namespace
