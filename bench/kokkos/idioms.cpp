// What real Kokkos codes write besides plain loops. Each result is checked. The argument picks one idiom.
#include <Kokkos_Core.hpp>
#include <Kokkos_Random.hpp>

#include <map>

namespace {

using Teams = Kokkos::TeamPolicy<>;

bool estimate_pi() {
  constexpr int items = 1 << 14, darts = 16;
  const Kokkos::Random_XorShift64_Pool<> pool(1);
  int hits = 0;
  Kokkos::parallel_reduce(
      "measured", items,
      KOKKOS_LAMBDA(int, int &count) {
        auto generator = pool.get_state();
        for (int dart = 0; dart < darts; ++dart) {
          const double x = generator.drand(), y = generator.drand();
          count += x * x + y * y < 1;
        }
        pool.free_state(generator);
      },
      hits);
  return std::abs(4.0 * hits / (items * darts) - M_PI) < 0.02;
}

bool prefix_sum() {
  constexpr int count = 1 << 16;
  const Kokkos::View<int *> values("values", count), sums("sums", count);
  Kokkos::deep_copy(values, 3);
  int total = 0;
  Kokkos::parallel_scan(
      "measured", count,
      KOKKOS_LAMBDA(int i, int &before, bool is_final) {
        if (is_final)
          sums(i) = before;
        before += values(i);
      },
      total);
  return total == 3 * count;
}

bool polynomial_rows(int threads, int lanes) {
  constexpr int rows = 32, columns = 1024, degree = 20;
  const Kokkos::View<double **, Kokkos::LayoutRight> values("values", rows, columns);
  Kokkos::parallel_for(
      "measured", Teams(rows, threads, lanes), KOKKOS_LAMBDA(const Teams::member_type &team) {
        const int row = team.league_rank();
        Kokkos::parallel_for(Kokkos::TeamVectorRange(team, columns), [&](int column) {
          double sum = 0;
          for (int power = 0; power < degree + row; ++power)
            sum = sum * values(row, column) + power;
          values(row, column) = sum;
        });
      });
  return Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), values)(1, columns - 1) == degree;
}

} // namespace

int main(int argc, char **argv) {
  const std::map<std::string, bool (*)()> idioms{{"monte-carlo", estimate_pi},
                                                 {"scan", prefix_sum},
                                                 {"vector-length", [] { return polynomial_rows(1, 32); }},
                                                 {"team-size", [] { return polynomial_rows(32, 1); }}};
  const Kokkos::ScopeGuard guard(argc, argv);
  return idioms.at(argv[1])() ? 0 : 1;
}
