// rvx/offload without Kokkos, on seeded random ranges.
#include <gtest/gtest.h>
#include <rvx/offload/for_each.h>
#include <rvx/offload/league.h>
#include <rvx/offload/reduce.h>
#include <rvx/offload/scan.h>

#include <cassert>
#include <cmath>
#include <random>
#include <thread>

using namespace rvx::offload;

namespace {

template <typename T>
std::unique_ptr<T[], decltype(&release)> zeros(size_t count) {
  auto *memory = static_cast<T *>(allocate((count + 1) * sizeof(T)));
  zero(memory, (count + 1) * sizeof(T));
  return {memory, release};
}

/// Starts are near 0, near the ends of int's range, or far past them.
template <int Rank>
Box<Rank> random_box(std::mt19937 &random, int longest) {
  const int64_t starts[] = {0, 0, 3, -7, INT_MAX - 20, int64_t{INT_MIN} - 5, int64_t{1} << 40};
  Box<Rank> box;
  const int64_t start = starts[random() % std::size(starts)];
  for (int dimension = 0; dimension < Rank; ++dimension) {
    box.begin[dimension] = dimension == 0 ? start : int64_t(random() % 5);
    box.end[dimension] = box.begin[dimension] + int64_t(random() % longest);
  }
  return box;
}

template <int Rank>
uint64_t number_of(const Box<Rank> &box, const Point<Rank> &point) {
  uint64_t number = 0;
  for (int dimension = Rank - 1; dimension >= 0; --dimension)
    number = number * box.extent(dimension) + uint64_t(point.at[dimension] - box.begin[dimension]);
  return number;
}

template <int Rank>
struct SumOfSquares {
  using value_type = uint64_t;
  static constexpr bool is_array = false;
  Box<Rank> box;

  size_t count() const { return 1; }
  void init(uint64_t *sum) const { *sum = 0; }
  void join(uint64_t *sum, const uint64_t *other) const { *sum += *other; }
  void finish(uint64_t *sum) const { *sum += 1000; }
  void operator()(const Point<Rank> &point, uint64_t *sum) const {
    *sum += (number_of(box, point) + 1) * (number_of(box, point) + 1);
  }
};

template <int Rank>
void check_boxes(int longest, int cases) {
  std::mt19937 random(Rank);
  for (int repeat = 0; repeat < cases; ++repeat) {
    const Box<Rank> box = random_box<Rank>(random, repeat == 0 ? 1 : longest);
    const uint64_t n = box.volume();
    SCOPED_TRACE(testing::Message() << n << " points from " << box.begin[0]);
    const auto visits = zeros<int>(n);
    for_each("visit", box, [box, to = visits.get()](const Point<Rank> &point) { ++to[number_of(box, point)]; });
    uint64_t sum = 1;
    reduce("squares", box, SumOfSquares<Rank>{box}, &sum);
    EXPECT_EQ(sum, n * (n + 1) * (2 * n + 1) / 6 + 1000);
    EXPECT_EQ(uint64_t(std::count(visits.get(), visits.get() + n, 1)), n);
    EXPECT_EQ(visits[n], 0);
  }
}

TEST(Boxes, OfOneDimension) { check_boxes<1>(3000, 24); }
TEST(Boxes, OfFourDimensions) { check_boxes<4>(9, 6); }

/// x -> scale·x + shift. Composing these is associative, and not commutative.
struct Affine {
  uint32_t scale, shift;
};

struct Compose {
  using value_type = Affine;
  static constexpr bool is_array = false;
  int64_t first;
  uint32_t *prefixes;

  size_t count() const { return 1; }
  void init(Affine *map) const { *map = {1, 0}; }
  void join(Affine *map, const Affine *next) const {
    *map = {map->scale * next->scale, map->shift * next->scale + next->shift};
  }
  void operator()(int64_t index, Affine *map, bool is_final) const {
    if (is_final)
      prefixes[index - first] = map->shift;
    const Affine step{31, uint32_t(index)};
    join(map, &step);
  }
};

TEST(Scan, KeepsOrder) {
  std::mt19937 random(5);
  for (int repeat = 0; repeat < 20; ++repeat) {
    const Box<1> range = random_box<1>(random, repeat == 0 ? 1 : 5000);
    const auto prefixes = zeros<uint32_t>(range.volume());
    Affine total{};
    scan("hash", range, Compose{range.begin[0], prefixes.get()}, &total);
    uint32_t hash = 0;
    for (int64_t index = range.begin[0]; index < range.end[0]; ++index) {
      ASSERT_EQ(prefixes[index - range.begin[0]], hash);
      hash = hash * 31 + uint32_t(index);
    }
    EXPECT_EQ(total.shift, hash);
  }
}

TEST(Teams, HaveScratchOfTheirOwnWhenLaunchedInBatches) {
  const League league{37, 5, {64, 4 << 20}};
  const auto seen = zeros<int>(league.teams);
  for_each("scratch", league, [to = seen.get()](const Team &team) {
    auto *near = reinterpret_cast<int *>(team.scratch[0]);
    auto *far = reinterpret_cast<int *>(team.scratch[1] + team.scratch_bytes[1]) - team.size();
    near[team.rank()] = team.rank();
    far[team.rank()] = team.league_rank;
    team.barrier();
    const int next = (team.rank() + 1) % team.size();
    int sum = near[next] + far[next];
    team.reduce(sum, [](int &into, int other) { into += other; });
    if (team.rank() == 3)
      to[team.league_rank] = sum;
  });
  fence();
  for (int team = 0; team < league.teams; ++team)
    EXPECT_EQ(seen[team], 10 + 5 * team);
}

template <int Size>
void check_table() {
  std::array<short, Size> table;
  for (int i = 0; i < Size; ++i)
    table[i] = short(3 * i);
  const auto out = zeros<int>(Size);
  for_each<false>("table", Box<1>{{0}, {Size}},
                  [table, to = out.get()](const Point<1> &point) { to[point.at[0]] = table[Size - 1 - point.at[0]]; });
  table.fill(0);
  fence();
  for (int i = 0; i < Size; ++i)
    ASSERT_EQ(out[i], 3 * (Size - 1 - i));
}

TEST(Closures, MayBeIndexedAtRunTime) { check_table<50>(); }
TEST(Closures, MayBeLargerThanAKernelsArguments) { check_table<10000>(); }

struct Counting {
  int *out;
  mutable int calls = 10;
  void operator()(const Point<1> &point) const { out[point.at[0]] = ++calls; }
};

TEST(Closures, AreCopiedForEachWorkItem) {
  const auto out = zeros<int>(40);
  for_each<false>("mutable", Box<1>{{0}, {40}}, Counting{out.get()});
  fence();
  EXPECT_EQ(std::count(out.get(), out.get() + 40, 11), 40);
}

struct Shape {
  virtual int corners() const = 0;
  virtual ~Shape() = default;
};

struct Square : Shape {
  int corners() const override { return 4; }
};

int factorial(int n) {
  assert(n >= 0);
  return n == 0 ? 1 : n * factorial(n - 1);
}

TEST(Functions, MayBeVirtualOrRecursive) {
  const auto room = zeros<void *>(1);
  const auto out = zeros<int>(5);
  const auto *shape = reinterpret_cast<const Shape *>(room.get());
  for_each<false>("make", Box<1>{{0}, {1}}, [at = room.get()](const Point<1> &) { new (at) Square; });
  for_each<false>("use", Box<1>{{0}, {5}}, [shape, to = out.get()](const Point<1> &point) {
    to[point.at[0]] = shape->corners() + factorial(int(point.at[0]));
  });
  fence();
  EXPECT_EQ(std::vector<int>(out.get(), out.get() + 5), (std::vector<int>{5, 5, 6, 10, 28}));
}

template <typename T>
void call_math(T x, T *out) {
  int exponent = 0, quotient = 0;
  T whole = 0;
  const T results[] = {std::sin(x),
                       std::tan(x),
                       std::exp(x),
                       std::log10(x),
                       std::pow(x, x),
                       T(std::pow(x, 2)),
                       std::sqrt(x),
                       std::cbrt(x),
                       std::atan2(x, T(2)),
                       std::tanh(x),
                       std::erf(x),
                       std::tgamma(x),
                       std::fmod(T(10), x),
                       std::hypot(x, T(3)),
                       std::floor(x),
                       std::nearbyint(x),
                       T(std::lround(x)),
                       std::ldexp(x, 3),
                       std::frexp(x, &exponent),
                       T(exponent),
                       std::modf(x, &whole),
                       whole,
                       T(std::ilogb(x)),
                       std::remquo(T(9), x, &quotient),
                       T(quotient),
                       std::fma(x, x, x),
                       T(std::abs(-int(x)))};
  std::copy(std::begin(results), std::end(results), out);
}

template <typename T>
void check_math() {
  T expected[32] = {};
  const T x = 2.625;
  const auto out = zeros<T>(std::size(expected));
  for_each<false>("math", Box<1>{{0}, {1}}, [x, to = out.get()](const Point<1> &) { call_math(x, to); });
  call_math(x, expected);
  fence();
  for (size_t i = 0; i < std::size(expected); ++i)
    EXPECT_NEAR(out[i], expected[i], std::abs(expected[i]) * 16 * std::numeric_limits<T>::epsilon()) << i;
}

TEST(Library, HasMathInFloat) { check_math<float>(); }
TEST(Library, HasMathInDouble) { check_math<double>(); }

TEST(Faults, AreThrownOnceAndLeaveTheDeviceUsable) {
  const auto out = zeros<int>(1);
  const auto store = [](int *to) {
    for_each<false>("store", Box<1>{{0}, {1}}, [to](const Point<1> &) { *to = 7; });
    fence();
  };
  int on_host = 0;
  EXPECT_THROW(store(&on_host), Error);
  store(out.get());
  EXPECT_EQ(out[0], 7);
  EXPECT_EQ(on_host, 0);
}

TEST(Threads, ShareTheQueue) {
  std::vector<std::thread> threads;
  for (uint64_t n = 100; n < 104; ++n)
    threads.emplace_back([n] {
      const Box<1> box{{0}, {int64_t(n)}};
      for (int repeat = 0; repeat < 20; ++repeat) {
        uint64_t sum = 0;
        reduce("squares", box, SumOfSquares<1>{box}, &sum);
        EXPECT_EQ(sum, n * (n + 1) * (2 * n + 1) / 6 + 1000);
      }
    });
  for (std::thread &thread : threads)
    thread.join();
}

} // namespace
