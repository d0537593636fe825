// The two kernels of a molecular dynamics code: a search of nearby cells that lists each particle's neighbours, and a
// sum of pair forces over those lists. The host checks both for some particles, against all pairs.
#include <Kokkos_Core.hpp>

#include <algorithm>
#include <random>

namespace {

constexpr int side = 8, cells = side * side * side; // each is one unit wide, and the outermost stay empty
constexpr int room = 20, capacity = cells * room, most_neighbours = 128;
constexpr double reach = 1, cutoff = 0.9;

using Space = Kokkos::Experimental::RvxSharedSpace;
using Points = Kokkos::View<double *[3], Kokkos::LayoutRight, Space>;
using Counts = Kokkos::View<int *, Space>;
using Lists = Kokkos::View<int **, Kokkos::LayoutLeft, Space>;

struct Particles {
  int count = 0;
  Points place{"place", capacity}, force{"force", capacity};
  Counts cell{"cell", capacity}, in_cell{"in cell", cells}, near{"near", capacity};
  Lists members{"members", cells, room}, neighbours{"neighbours", capacity, most_neighbours};

  double distance_squared(int i, int j) const {
    double sum = 0;
    for (int axis = 0; axis < 3; ++axis)
      sum += (place(i, axis) - place(j, axis)) * (place(i, axis) - place(j, axis));
    return sum;
  }

  static double repulsion(double squared) {
    const double inverse = 1 / (squared + 0.01);
    return inverse * inverse * inverse * inverse;
  }
};

Particles scatter() {
  Particles all;
  Kokkos::fence(); // the Views are being zeroed
  std::minstd_rand random(1);
  for (int cell = 0; cell < cells; ++cell) {
    const int corner[] = {cell % side, cell / side % side, cell / side / side};
    if (std::any_of(corner, corner + 3, [](int at) { return at == 0 || at == side - 1; }))
      continue;
    all.in_cell(cell) = room - int(random() % 5);
    for (int slot = 0; slot < all.in_cell(cell); ++slot, ++all.count) {
      all.members(cell, slot) = all.count;
      all.cell(all.count) = cell;
      for (int axis = 0; axis < 3; ++axis)
        all.place(all.count, axis) = corner[axis] + double(random() % 1021) / 1021;
    }
  }
  return all;
}

void list_neighbours(const Particles &all) {
  Kokkos::parallel_for(
      "search", all.count, KOKKOS_LAMBDA(int i) {
        int found = 0;
        for (int step = 0; step < 27; ++step) {
          const int cell = all.cell(i) + (step % 3 - 1) + side * (step / 3 % 3 - 1) + side * side * (step / 9 - 1);
          for (int slot = 0; slot < all.in_cell(cell); ++slot) {
            const int j = all.members(cell, slot);
            if (all.distance_squared(i, j) < reach * reach && j != i && found < most_neighbours)
              all.neighbours(i, found++) = j;
          }
        }
        all.near(i) = found;
      });
}

void sum_forces(const Particles &all) {
  Kokkos::parallel_for(
      "forces", all.count, KOKKOS_LAMBDA(int i) {
        double sum[3] = {};
        for (int k = 0; k < all.near(i); ++k) {
          const int j = all.neighbours(i, k);
          if (const double squared = all.distance_squared(i, j); squared < cutoff * cutoff)
            for (int axis = 0; axis < 3; ++axis)
              sum[axis] += (all.place(i, axis) - all.place(j, axis)) * Particles::repulsion(squared);
        }
        for (int axis = 0; axis < 3; ++axis)
          all.force(i, axis) = sum[axis];
      });
}

bool is_right(const Particles &all, int i) {
  int near = 0;
  double force = 0, scale = 0;
  for (int j = 0; j < all.count; ++j) {
    const double squared = all.distance_squared(i, j);
    near += j != i && squared < reach * reach;
    const double term =
        squared < cutoff * cutoff ? (all.place(i, 2) - all.place(j, 2)) * Particles::repulsion(squared) : 0;
    force += term;
    scale += std::abs(term);
  }
  return near == all.near(i) && std::abs(force - all.force(i, 2)) <= 1e-12 * scale;
}

} // namespace

int main(int argc, char **argv) {
  const Kokkos::ScopeGuard guard(argc, argv);
  const Particles all = scatter();
  list_neighbours(all);
  sum_forces(all);
  Kokkos::fence();
  for (int i = 0; i < all.count; i += 7)
    if (!is_right(all, i))
      return 1;
  return 0;
}
