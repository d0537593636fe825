// What Kokkos builds on a backend: containers, random numbers and sorting.
#include "testing.h"

#include <Kokkos_DualView.hpp>
#include <Kokkos_Graph.hpp>
#include <Kokkos_Random.hpp>
#include <Kokkos_ScatterView.hpp>
#include <Kokkos_Sort.hpp>
#include <Kokkos_UnorderedMap.hpp>

#if KOKKOS_VERSION >= 40000
#include <Kokkos_SIMD.hpp>
#if KOKKOS_VERSION >= 40600
static_assert(Kokkos::Experimental::simd<double>::size() == 1);
#else
static_assert(Kokkos::Experimental::native_simd<double>::size() == 1);
#endif
#endif

#include <algorithm>
#include <set>

// The questions by which KokkosKernels chooses its algorithms, with its answers for a space that it does not know.
namespace KokkosKernels::Impl {
enum ExecSpaceType { Exec_SERIAL, Exec_OMP, Exec_THREADS, Exec_CUDA, Exec_HIP, Exec_SYCL };
template <typename>
inline ExecSpaceType kk_get_exec_space_type() {
  return Exec_SERIAL;
}
template <typename>
constexpr bool kk_is_gpu_exec_space() {
  return false;
}
template <typename>
constexpr inline bool is_gpu_exec_space_v = false;
template <typename>
void kk_get_free_total_memory(size_t &, size_t &) {}
} // namespace KokkosKernels::Impl

namespace {

TEST(KokkosKernels, TakesOnlyTheDeviceForAGpu) {
  using namespace KokkosKernels::Impl;
  using Device = Kokkos::DefaultExecutionSpace;
  using Host = Kokkos::DefaultHostExecutionSpace;
  static_assert(is_gpu_exec_space_v<Device> && kk_is_gpu_exec_space<Device>());
  static_assert(!is_gpu_exec_space_v<Host> && !kk_is_gpu_exec_space<Host>());
  const ExecSpaceType stored = kk_get_exec_space_type<Device>();
  EXPECT_GT(stored, Exec_SYCL);
  EXPECT_TRUE(kk_get_exec_space_type<Device>() != Exec_SERIAL && kk_get_exec_space_type<Host>() == Exec_SERIAL);
  size_t free = 0, total = 0;
  kk_get_free_total_memory<Device::memory_space>(free, total);
  EXPECT_GT(free, 0U);
  EXPECT_LE(free, total);
}

TEST(Views, AreResizedAndTransposed) {
  Kokkos::View<int **> matrix("matrix", 2, 2);
  Kokkos::deep_copy(matrix, 5);
  Kokkos::resize(matrix, 2, 3);
  const Kokkos::View<int **, Kokkos::LayoutRight> by_rows("by rows", 2, 3);
  Kokkos::deep_copy(by_rows, matrix);
  EXPECT_EQ(values_of(by_rows), (Ints{5, 5, 0, 5, 5, 0}));
}

TEST(DualView, Synchronises) {
  Kokkos::DualView<int *> both("both", 3);
  both.view_host()(1) = 4;
  both.modify_host();
  both.sync_device();
  const auto on_device = both.view_device();
  Kokkos::parallel_for(3, KOKKOS_LAMBDA(int i) { on_device(i) += i; });
  both.modify_device();
  both.sync_host();
  EXPECT_EQ(both.view_host()(1), 5);
}

TEST(ScatterView, Adds) {
  Kokkos::View<int *> bins("bins", 3);
  auto scatter = Kokkos::Experimental::create_scatter_view(bins);
  // The additions are made lane by lane, so lanes pay only if there is something to compute too.
  Kokkos::parallel_for(
      "scatter", 3000, KOKKOS_LAMBDA(int i) { scatter.access()(int(std::cbrt(double(i) * i * i) + 0.5) % 3) += 1; });
  Kokkos::Experimental::contribute(bins, scatter);
  EXPECT_EQ(values_of(bins), Ints(3, 1000));
}

TEST(UnorderedMap, Inserts) {
  const Kokkos::UnorderedMap<int, int> map(1000);
  // Neighbouring lanes race for one key.
  const Kokkos::View<int *> wins("wins", 500);
  Kokkos::parallel_for(
      "insert", 2000, KOKKOS_LAMBDA(int i) {
        if (map.insert(i / 4, i / 4 + 1).success())
          Kokkos::atomic_add(&wins(i / 4), 1);
      });
  EXPECT_EQ(values_of(wins), Ints(500, 1));
  int sum = 0;
  Kokkos::parallel_reduce(500, KOKKOS_LAMBDA(int i, int &part) { part += map.value_at(map.find(i)); }, sum);
  EXPECT_EQ(map.size(), 500U);
  EXPECT_EQ(sum, 500 * 501 / 2);
}

TEST(UniqueToken, IsHeldByOneThreadAtATime) {
  const Kokkos::Experimental::UniqueToken<Kokkos::DefaultExecutionSpace> tokens(3);
  const Kokkos::View<int *> uses("uses", tokens.size());
  Kokkos::parallel_for(
      5000, KOKKOS_LAMBDA(int) {
        const int token = tokens.acquire();
        ++uses(token);
        tokens.release(token);
      });
  const Ints counts = values_of(uses);
  EXPECT_EQ(counts[0] + counts[1] + counts[2], 5000);
}

TEST(Algorithms, DrawDistinctNumbersAndSortThem) {
  const Kokkos::View<double *> numbers("numbers", 5000);
  const Kokkos::Random_XorShift64_Pool<> pool(42);
  Kokkos::parallel_for(
      "draw", numbers.size(), KOKKOS_LAMBDA(int i) {
        auto generator = pool.get_state();
        numbers(i) = generator.drand();
        pool.free_state(generator);
      });
  std::vector<double> expected = values_of(numbers);
  EXPECT_EQ(std::set<double>(expected.begin(), expected.end()).size(), numbers.size());
  std::sort(expected.begin(), expected.end());
  Kokkos::sort(numbers);
  EXPECT_EQ(values_of(numbers), expected);
}

TEST(Algorithms, DrawDistinctNumbersFromAPoolOfFewStates) {
  const Kokkos::View<uint64_t **> numbers("numbers", 70, 90);
#if KOKKOS_VERSION >= 50000
  const Kokkos::Random_XorShift64_Pool<> pool(42, 3);
#else
  Kokkos::Random_XorShift64_Pool<> pool;
  pool.init(42, 3);
#endif
  Kokkos::parallel_for(
      "draw from a small pool", Kokkos::MDRangePolicy<Kokkos::Rank<2>>({0, 0}, {70, 90}), KOKKOS_LAMBDA(int i, int j) {
        auto generator = pool.get_state();
        numbers(i, j) = generator.urand64();
        pool.free_state(generator);
      });
  const auto drawn = values_of(numbers);
  EXPECT_EQ(std::set<uint64_t>(drawn.begin(), drawn.end()).size(), numbers.size());
}

TEST(Graph, RunsItsNodesInOrder) {
  const Kokkos::View<int *> out("out", 2);
  auto graph = Kokkos::Experimental::create_graph([&](auto root) {
    root.then_parallel_for(
            "first node", 2, KOKKOS_LAMBDA(int i) { out(i) += i + 1; })
        .then_parallel_for("second node", 2, KOKKOS_LAMBDA(int i) { out(i) *= 10; });
  });
  graph.submit();
  EXPECT_EQ(values_of(out), (Ints{10, 20}));
}

TEST(WorkGraph, RunsEachNodeOnceAndAfterItsChildren) {
  using Policy = Kokkos::WorkGraphPolicy<int32_t>;
  constexpr int nodes = 1023; // a full binary tree, in which each node's one edge leads to its parent
  Policy::graph_type tree;
  tree.row_map = decltype(tree.row_map)("rows", nodes + 1);
  tree.entries = decltype(tree.entries)("parents", nodes - 1);
  Kokkos::parallel_for(
      nodes, KOKKOS_LAMBDA(int node) {
        tree.row_map(node + 1) = node;
        if (node != 0)
          tree.entries(node - 1) = (node - 1) / 2;
      });
  const Kokkos::View<int *> sizes("sizes", nodes);
  Kokkos::parallel_for(
      "subtrees", Policy(tree),
      KOKKOS_LAMBDA(int node) { sizes(node) += node < nodes / 2 ? 1 + sizes(2 * node + 1) + sizes(2 * node + 2) : 1; });
  Ints expected;
  for (int size = nodes, count = 1; size != 0; size /= 2, count *= 2)
    expected.insert(expected.end(), count, size);
  EXPECT_EQ(values_of(sizes), expected);
}

#if KOKKOS_VERSION >= 40200
/// It orders only on the device, so a sort on the host would leave the values as they are.
struct ByLastDigit {
  KOKKOS_FUNCTION bool operator()(int a, int b) const { return rvx::offload::device::is_device && a % 10 > b % 10; }
};

TEST(Algorithms, SortWithAComparatorOnTheDevice) {
  for (const int count : {0, 1, 2, 3, 8, 1001}) {
    const Kokkos::View<int *> numbers("numbers", count);
    Kokkos::parallel_for(count, KOKKOS_LAMBDA(int i) { numbers(i) = (i * 7919 + 3) % 1009; });
    Ints expected;
    for (int digit = 9; digit >= 0; --digit)
      for (const int number : values_of(numbers))
        if (number % 10 == digit)
          expected.push_back(number);
    Kokkos::sort(numbers, ByLastDigit());
    EXPECT_EQ(values_of(numbers), expected);
  }
}
#endif

#if KOKKOS_VERSION >= 40300
TEST(Algorithms, SortByKeyOnTheDevice) {
  const Kokkos::View<int *> keys("keys", 5), values("values", 5);
  Kokkos::parallel_for(5, KOKKOS_LAMBDA(int i) { keys(i) = 13 * i, values(i) = i; });
  Kokkos::Experimental::sort_by_key(Kokkos::DefaultExecutionSpace(), keys, values, ByLastDigit());
  EXPECT_EQ(values_of(keys), (Ints{39, 26, 13, 52, 0}));
  EXPECT_EQ(values_of(values), (Ints{3, 2, 1, 4, 0}));
}
#endif

} // namespace
