// Views, and the patterns over ranges.
#include "testing.h"

using Kokkos::Experimental::Rvx;
using Range = Kokkos::RangePolicy<>;

static_assert(std::is_same<Kokkos::DefaultExecutionSpace, Rvx>::value, "");
static_assert(std::is_same<Kokkos::View<int *>::host_mirror_type::memory_space, Kokkos::HostSpace>::value, "");

namespace {

TEST(Views, AreCopiedInEveryDirection) {
  const Kokkos::View<int *> first("first", 4), second("second", 4);
  const auto host = Kokkos::create_mirror_view(first);
  EXPECT_EQ(values_of(first), Ints(4, 0));
  Kokkos::deep_copy(host, 3);
  Kokkos::deep_copy(first, host);
  Kokkos::deep_copy(Kokkos::subview(first, std::make_pair(1, 3)), 8);
  Kokkos::deep_copy(Rvx(), second, first);
  Kokkos::deep_copy(host, second);
  EXPECT_EQ(Ints(host.data(), host.data() + 4), (Ints{3, 8, 8, 3}));
  int element = 0;
  Kokkos::deep_copy(element, Kokkos::subview(second, 2));
  EXPECT_EQ(element, 8);
}

TEST(Views, HaveSubviewsInKernels) {
  const Kokkos::View<int **> matrix("matrix", 2, 3);
  Kokkos::parallel_for(
      2, KOKKOS_LAMBDA(int i) {
        const auto row = Kokkos::subview(matrix, i, Kokkos::ALL);
        for (int j = 0; j < row.extent_int(0); ++j)
          row(j) = 10 * i + j;
      });
  EXPECT_EQ(values_of(matrix), (Ints{0, 10, 1, 11, 2, 12}));
  EXPECT_EQ(matrix.use_count(), 1);
}

TEST(Views, InSharedSpaceServeSerialLoopsToo) {
  const Kokkos::View<int *, Kokkos::Experimental::RvxSharedSpace> both("both", 3);
  const Kokkos::RangePolicy<Kokkos::DefaultHostExecutionSpace> serial(0, 3);
  Kokkos::parallel_for(serial, [=](int i) { both(i) = i; });
  Kokkos::parallel_for(3, KOKKOS_LAMBDA(int i) { both(i) *= 5; });
  Kokkos::fence();
  int sum = 0;
  Kokkos::parallel_reduce(serial, [=](int i, int &part) { part += both(i); }, sum);
  EXPECT_EQ(sum, 15);
}

TEST(Launches, AreAsynchronous) {
  const Kokkos::View<int, Kokkos::Experimental::RvxSharedSpace> gate("gate");
  const Kokkos::View<int> sum("sum");
  Kokkos::parallel_for(
      1, KOKKOS_LAMBDA(int) {
        while (Kokkos::atomic_fetch_add(&gate(), 0) == 0) {
        }
      });
  Kokkos::parallel_reduce(5, KOKKOS_LAMBDA(int i, int &part) { part += i * gate(); }, sum);
  Kokkos::atomic_fetch_add(&gate(), 2);
  EXPECT_EQ(values_of(sum), Ints{20});
}

struct Tagged {
  struct Fill {};
  struct Largest {};
  Kokkos::View<int *> data;

  KOKKOS_FUNCTION void operator()(Fill, int i) const { data(i + 2) = i * i; }
  KOKKOS_FUNCTION void operator()(const Largest &, int i, int &most) const { most = data(i) > most ? data(i) : most; }
};

TEST(Functors, TakeTagsAndNegativeIndices) {
  const Tagged functor{Kokkos::View<int *>("data", 4)};
  Kokkos::parallel_for(Kokkos::RangePolicy<Tagged::Fill, Kokkos::IndexType<int>>(-2, 2), functor);
  int most = 0;
  Kokkos::parallel_reduce(Kokkos::RangePolicy<Tagged::Largest>(0, 4), functor, Kokkos::Max<int>(most));
  EXPECT_EQ(values_of(functor.data), (Ints{4, 1, 0, 1}));
  EXPECT_EQ(most, 4);
}

TEST(Reductions, HaveBuiltInReducers) {
  using MinLoc = Kokkos::MinLoc<double, int>;
  const auto find = [](int count) {
    MinLoc::value_type least;
    Kokkos::parallel_reduce(
        count,
        KOKKOS_LAMBDA(int i, MinLoc::value_type &best) {
          const double distance = std::abs(i - 1234.25);
          if (distance < best.val)
            best.val = distance, best.loc = i;
        },
        MinLoc(least));
    return least;
  };
  EXPECT_EQ(find(5000).loc, 1234);
  EXPECT_EQ(find(5000).val, 0.25);
  EXPECT_EQ(find(0).val, Kokkos::reduction_identity<double>::min());
}

TEST(Reductions, HaveSeveralResults) {
  long sum = 0;
  float least = 0;
  Kokkos::parallel_reduce(
      "two", Range(3, 2003),
      KOKKOS_LAMBDA(int i, long &part, float &low) {
        part += i;
        low = i < low ? float(i) : low;
      },
      sum, Kokkos::Min<float>(least));
  EXPECT_EQ(sum, 2005000);
  EXPECT_EQ(least, 3);
}

// Kokkos 3 looks for a join with volatile parameters, and Kokkos 4 for one without.
#if KOKKOS_VERSION < 40000
#define JOINED volatile
#else
#define JOINED
#endif

struct Histogram {
  using value_type = int[];
  unsigned value_count = 3;

  KOKKOS_FUNCTION void operator()(int i, value_type bins) const { ++bins[i % value_count]; }
  KOKKOS_FUNCTION void init(value_type bins) const { bins[0] = bins[1] = bins[2] = 0; }
  KOKKOS_FUNCTION void join(JOINED int *bins, const JOINED int *other) const {
    for (unsigned i = 0; i < value_count; ++i)
      bins[i] += other[i];
  }
  KOKKOS_FUNCTION void final(value_type bins) const { bins[0] = -bins[0]; }
};

TEST(Reductions, HaveArraysAndAFinalStep) {
  int bins[3] = {};
  Kokkos::parallel_reduce(1001, Histogram(), bins);
  EXPECT_EQ(Ints(bins, bins + 3), (Ints{-334, 334, 333}));
}

struct Xor {
  using reducer = Xor;
  using value_type = int;
  using result_view_type = Kokkos::View<int>;
  result_view_type result;

  KOKKOS_FUNCTION void init(int &value) const { value = 0; }
  KOKKOS_FUNCTION void join(JOINED int &value, const JOINED int &other) const { value ^= other; }
  KOKKOS_FUNCTION int &reference() const { return result(); }
  KOKKOS_FUNCTION result_view_type view() const { return result; }
  KOKKOS_FUNCTION bool references_scalar() const { return false; }
};

TEST(Reductions, HaveCustomReducersIntoViews) {
  const Xor reducer{Kokkos::View<int>("result")};
  Kokkos::parallel_reduce(4099, KOKKOS_LAMBDA(int i, int &value) { value ^= i; }, reducer);
  EXPECT_EQ(values_of(reducer.result), Ints{4096 ^ 4097 ^ 4098});
}

TEST(MDRange, GoesEitherWay) {
  using RightFirst = Kokkos::MDRangePolicy<Kokkos::Rank<3, Kokkos::Iterate::Right, Kokkos::Iterate::Right>>;
  const Kokkos::View<int ***> cube("cube", 5, 6, 70);
  Kokkos::parallel_for(
      RightFirst({1, 2, 3}, {5, 6, 70}, {2, 2, 2}),
      KOKKOS_LAMBDA(int i, int j, int k) { cube(i, j, k) += i + 10 * j + 100 * k; });
  int right = 0;
  Kokkos::parallel_reduce(
      Kokkos::MDRangePolicy<Kokkos::Rank<3>>({0, 0, 0}, {5, 6, 70}),
      KOKKOS_LAMBDA(int i, int j, int k, int &count) {
        count += cube(i, j, k) == (i >= 1 && j >= 2 && k >= 3 ? i + 10 * j + 100 * k : 0);
      },
      right);
  EXPECT_EQ(right, 5 * 6 * 70);
}

TEST(Atomics, WorkOnValuesOfEverySize) {
  constexpr int count = 3000;
  const Kokkos::View<int *> ints("ints", 2);
  const Kokkos::View<double> real("real");
  const Kokkos::View<short> narrow("narrow");
  const Kokkos::View<Kokkos::complex<double>> wide("wide");
  Kokkos::parallel_for(
      count, KOKKOS_LAMBDA(int i) {
        Kokkos::atomic_add(&ints(0), 2);
        Kokkos::atomic_fetch_max(&ints(1), i);
        Kokkos::atomic_add(&real(), 0.5);
      });
  Kokkos::parallel_for(
      count, KOKKOS_LAMBDA(int i) {
        Kokkos::atomic_fetch_max(&narrow(), short(i));
        Kokkos::atomic_add(&wide(), Kokkos::complex<double>(1, -2));
      });
  EXPECT_EQ(values_of(ints), (Ints{2 * count, count - 1}));
  EXPECT_EQ(values_of(real)[0], count / 2);
  EXPECT_EQ(values_of(narrow)[0], count - 1);
  EXPECT_EQ(values_of(wide)[0], Kokkos::complex<double>(count, -2 * count));
}

} // namespace
