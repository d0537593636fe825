// y = A·x. Each team stages x in its scratch memory, and its threads share the work of each of its rows.
#include "example.h"

int main(int argc, char **argv) {
  return run_example(argc, argv, [] {
    using Teams = Kokkos::TeamPolicy<>;
    using Scratch =
        Kokkos::View<double *, Kokkos::DefaultExecutionSpace::scratch_memory_space, Kokkos::MemoryUnmanaged>;
    const int rows = 256, columns = 500, rows_per_team = 8;
    const Kokkos::View<double **, Kokkos::LayoutRight> a("A", rows, columns);
    const Kokkos::View<double *> x("x", columns), y("y", rows);
    Kokkos::parallel_for(
        "fill", columns, KOKKOS_LAMBDA(int j) {
          x(j) = j;
          for (int i = 0; i < rows; ++i)
            a(i, j) = i;
        });

    Teams teams(rows / rows_per_team, Kokkos::AUTO);
    teams.set_scratch_size(0, Kokkos::PerTeam(Scratch::shmem_size(columns)));
    Kokkos::parallel_for(
        "matvec", teams, KOKKOS_LAMBDA(const Teams::member_type &team) {
          const Scratch staged(team.team_scratch(0), columns);
          Kokkos::parallel_for(Kokkos::TeamThreadRange(team, columns), [&](int j) { staged(j) = x(j); });
          team.team_barrier();
          for (int row = 0; row < rows_per_team; ++row) {
            const int i = team.league_rank() * rows_per_team + row;
            double dot = 0;
            Kokkos::parallel_reduce(
                Kokkos::TeamThreadRange(team, columns), [&](int j, double &sum) { sum += a(i, j) * staged(j); }, dot);
            Kokkos::single(Kokkos::PerTeam(team), [&] { y(i) = dot; });
          }
        });

    int right = 0;
    Kokkos::parallel_reduce(
        "check", rows, KOKKOS_LAMBDA(int i, int &sum) { sum += y(i) == i * (columns * (columns - 1) / 2.0); }, right);
    return right == rows;
  });
}
