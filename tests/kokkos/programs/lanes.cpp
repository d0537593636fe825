// Teams of one thread with a vector length. Each kernel must compute what its one thread would with plain loops.
// backend_test.py also reads the labels: a kernel that is called "lanes: ..." must get vector lanes.
#include "testing.h"

namespace {

using Teams = Kokkos::TeamPolicy<>;
using Member = Teams::member_type;
using Numbers = Kokkos::View<int *>;

constexpr int rows = 5, columns = 77;

Ints sequence(int count, int (*value)(int)) {
  Ints values(count);
  for (int i = 0; i < count; ++i)
    values[i] = value(i);
  return values;
}

TEST(VectorLanes, ShareRangesWhileTheCodeBetweenThemRunsOnce) {
  for (const Teams &policy : {Teams(rows, 1, 32), Teams(rows, Kokkos::AUTO, 16)}) {
    const Numbers cells("cells", rows * columns), sums("sums", rows), visits("visits", 1);
    Kokkos::parallel_for(
        "lanes: rows", policy, KOKKOS_LAMBDA(const Member &team) {
          Kokkos::parallel_for(Kokkos::TeamThreadRange(team, 1), [&](int) {
            int *const row = &cells(team.league_rank() * columns);
            const int last = row[columns - 1]; // still 0: the range below has not run
            Kokkos::parallel_for(Kokkos::ThreadVectorRange(team, columns), [&](int j) { row[j] = j + last; });
            int sum = 0;
            Kokkos::parallel_reduce(
                Kokkos::ThreadVectorRange(team, columns), [&](int j, int &part) { part += row[columns - 1 - j] * j; },
                sum);
            sums(team.league_rank()) += sum;
            Kokkos::atomic_add(&visits(0), 1);
            Kokkos::parallel_scan(Kokkos::ThreadVectorRange(team, columns), [&](int j, int &before, bool is_final) {
              const int own = row[j];
              if (is_final)
                row[j] = before;
              before += own;
            });
          });
        });
    EXPECT_EQ(values_of(sums), Ints(rows, 76 * 77 * 75 / 6));
    EXPECT_EQ(values_of(visits), Ints{rows});
    EXPECT_EQ(values_of(cells), sequence(rows * columns, [](int i) { return i % columns * (i % columns - 1) / 2; }));
  }
}

struct AddsToAnArrayInARange {
  using value_type = int[];
  unsigned value_count = 2;
  KOKKOS_FUNCTION void operator()(const Member &team, value_type sums) const {
    Kokkos::parallel_for(Kokkos::TeamVectorRange(team, columns), [&](int j) { sums[j % 2] += j; });
  }
};

TEST(VectorLanes, DoNotShareAReductionsArray) {
  int sums[2] = {};
  Kokkos::parallel_reduce(Teams(rows, 1, 32), AddsToAnArrayInARange(), sums);
  EXPECT_EQ(Ints(sums, sums + 2), (Ints{rows * 38 * 39, rows * 38 * 38}));
}

TEST(VectorLanes, AddToAReductionOnce) {
  long total = 0;
  Kokkos::parallel_reduce(
      "lanes: total", Teams(rows, 1, 32),
      KOKKOS_LAMBDA(const Member &team, long &outer) {
        long sum = 0;
        Kokkos::parallel_reduce(Kokkos::TeamVectorRange(team, columns), [&](int j, long &part) { part += j; }, sum);
        Kokkos::single(Kokkos::PerTeam(team), [&] { outer += sum + team.team_size(); });
      },
      total);
  EXPECT_EQ(total, rows * (76 * 77 / 2 + 1));
}

/// The ranges call their bodies from several places, and these are too large for LLVM to inline unasked.
TEST(VectorLanes, ShareRangesInANest) {
  const Kokkos::View<int **, Kokkos::LayoutRight> cells("cells", rows, columns);
  Kokkos::parallel_for(
      "lanes: nest", Teams(1, 1, 16), KOKKOS_LAMBDA(const Member &team) {
        Kokkos::parallel_for(Kokkos::TeamThreadRange(team, rows), [&](int i) {
          Kokkos::parallel_for(Kokkos::ThreadVectorRange(team, columns), [&](int j) { cells(i, j) = j; });
          Kokkos::parallel_for(Kokkos::ThreadVectorRange(team, columns / 2), [&](int j) {
            const int mirrored = cells(i, columns - 1 - j);
            cells(i, columns - 1 - j) = cells(i, j);
            cells(i, j) = mirrored;
          });
        });
      });
  EXPECT_EQ(values_of(cells), sequence(rows * columns, [](int i) { return columns - 1 - i % columns; }));
}

#if KOKKOS_VERSION >= 50200
TEST(VectorLanes, ShareARangePolicyOfATeam) {
  const Numbers cells("cells", rows * columns);
  Kokkos::parallel_for(
      Teams(rows, 3, 8), KOKKOS_LAMBDA(const Member &team) {
        const int first = team.league_rank() * columns;
        Kokkos::parallel_for(Kokkos::RangePolicy(team, first, first + columns), [&](int i) { cells(i) += i; });
      });
  EXPECT_EQ(values_of(cells), sequence(rows * columns, [](int i) { return i; }));
}
#endif

/// In each of these something passes from a range to the code after it in a way that lanes would lose.
TEST(VectorLanes, AreNotUsedWhereTheyWouldChangeTheResult) {
  const Numbers out("out", 4 * rows), tickets("tickets", 1);
  const Teams policy(rows, 1, 32);
  Kokkos::parallel_for(
      policy, KOKKOS_LAMBDA(const Member &team) {
        int count = 0;
        Kokkos::parallel_for(Kokkos::ThreadVectorRange(team, columns), [&](int) { ++count; });
        out(team.league_rank()) = count;
      });
  Kokkos::parallel_for(
      policy, KOKKOS_LAMBDA(const Member &team) {
        int own[columns + 1];
        Kokkos::parallel_for(Kokkos::ThreadVectorRange(team, columns + 1), [&](int j) { own[j] = j; });
        Kokkos::parallel_for(Kokkos::ThreadVectorRange(team, 1),
                             [&](int j) { out(rows + team.league_rank()) = own[columns - j]; });
      });
  Kokkos::parallel_for(
      policy, KOKKOS_LAMBDA(const Member &team) {
        const int ticket = Kokkos::atomic_fetch_add(&tickets(0), 1);
        Kokkos::parallel_for(Kokkos::ThreadVectorRange(team, columns),
                             [&](int) { Kokkos::atomic_add(&out(2 * rows + ticket), 1); });
      });
  Kokkos::parallel_for(
      policy, KOKKOS_LAMBDA(const Member &team) {
        int kept[columns + 1]; // only one range uses it, but that runs twice
        for (int round = 0; round < 1 + team.league_size() / rows; ++round)
          Kokkos::parallel_for(Kokkos::ThreadVectorRange(team, columns + 1), [&](int j) {
            if (round == 0)
              kept[j] = j;
            else if (j == 0)
              out(3 * rows + team.league_rank()) = kept[columns - j];
          });
      });
  EXPECT_EQ(values_of(out), Ints(4 * rows, columns));
}

/// x -> a * x + b. Composing these is not commutative.
struct Affine {
  unsigned a = 1, b = 0;
};

struct Composes {
  using value_type = Affine;
  Kokkos::View<unsigned *> out;

  KOKKOS_FUNCTION void init(Affine &map) const { map = {}; }
  KOKKOS_FUNCTION void join(Affine &map, const Affine &next) const { map = {map.a * next.a, map.b * next.a + next.b}; }
  KOKKOS_FUNCTION void join(volatile Affine &map, const volatile Affine &next) const {
    join(const_cast<Affine &>(map), const_cast<const Affine &>(next));
  }
  KOKKOS_FUNCTION void operator()(int i, Affine &map, bool is_final) const {
    join(map, Affine{2U * i + 3, unsigned(i)});
    if (is_final)
      out(i) = map.b;
  }
};

TEST(VectorLanes, ScanInOrder) {
  constexpr int count = 10007;
  const Composes composes{Kokkos::View<unsigned *>("out", count)};
  Kokkos::parallel_scan("lanes: scan", count, composes);
  std::vector<unsigned> expected(count);
  for (unsigned i = 0, x = 0; i < count; ++i)
    expected[i] = x = x * (2 * i + 3) + i;
  EXPECT_EQ(values_of(composes.out), expected);
}

} // namespace
