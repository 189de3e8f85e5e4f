#include "kernels/molecular/start.h"

#include <cmath>

#include "kernels/core/fail.h"
#include "kernels/device/cpu_backend.h"
#include "kernels/molecular/cells.h"
#include "kernels/molecular/motion.h"
#include "kernels/molecular/potential.h"

namespace sim::molecular {
namespace {

constexpr int kAtomsAPulse = 1 << 16;

std::vector<double> read_all(const StoredArray& array, const ArrayOpener& open_array) {
  std::vector<double> values(array.info.count());
  read_values(*open_array(array), 0, std::span(values));
  expect_finite(std::span<const double>(values), 0, array.info.shape);
  return values;
}

std::vector<double> read_all(const InputField& input, const ArrayOpener& open_array) {
  return within(input.label, [&] { return read_all(std::get<StoredArray>(input.source), open_array); });
}

std::vector<double> fcc_positions(const Atoms& atoms, const Fcc& fcc) {
  constexpr std::array<Triple, 4> kBasis = {
      {{0.25, 0.25, 0.25}, {0.75, 0.75, 0.25}, {0.75, 0.25, 0.75}, {0.25, 0.75, 0.75}}};
  const double side = atoms.box[0] / fcc.cells[0];
  std::vector<double> positions;
  positions.reserve(std::int64_t{3} * atoms.count);
  for (int cell = 0; cell < atoms.count / 4; ++cell) {
    const std::array corner = {cell % fcc.cells[0], cell / fcc.cells[0] % fcc.cells[1],
                               cell / fcc.cells[0] / fcc.cells[1]};
    for (const Triple& offset : kBasis) {
      for (int axis = 0; axis < 3; ++axis) positions.push_back((corner.at(axis) + offset.at(axis)) * side);
    }
  }
  return positions;
}

// With no total momentum, and scaled to just that temperature.
std::vector<double> thermal_velocities(const Problem& problem, double temperature) {
  const int count = problem.atoms.count;
  std::vector<double> values(std::int64_t{3} * count);
  if (temperature == 0) return values;
  const Table<double> velocities{values.data()};
  const formula::RandomStream random{problem.seed, kVelocityStream};
#pragma omp parallel for
  for (int row = 0; row < count; ++row) velocities.set(row, Vector<double>::of(random.three_normals<double>(row)));
  Vector<double> total{};
  for (int row = 0; row < count; ++row) total = total + velocities.at(row);
  double squares = 0;
  for (int row = 0; row < count; ++row) {
    velocities.set(row, velocities.at(row) - total * (1.0 / count));
    squares += velocities.at(row).squared();
  }
  const double scale = std::sqrt(temperature * 3 * (count - 1) / (problem.mass * squares));
  for (double& value : values) value *= scale;
  return values;
}

void wrap_into_box(const Atoms& atoms, Start& start) {
  constexpr double kMostTurns = 1e6;  // beyond which too few digits are left
  const Torus<double> torus(atoms.box);
  const Table<double> positions{start.position.data()};
  for (int row = 0; row < atoms.count; ++row) {
    Vector<double> at = positions.at(row) - Vector<double>::of(atoms.origin);
    if (!(torus.wrap(at).squared() <= kMostTurns * kMostTurns))
      refuse("atom {} is more than {:g} times the box's size outside it", start.ids.of(row), kMostTurns);
    positions.set(row, at);
  }
}

// On one thread, which ends at the first overlap, before a crowd of atoms can take long.
void expect_no_overlap(const Problem& problem, const Start& start) {
  const double least = overlap_distance(problem);
  CpuBackend backend;
  Cells cells(backend, problem.atoms.box, least, problem.atoms.count);
  const CellView view = cells.sort(start.position.data());
  for (int rank = 0; rank < problem.atoms.count; ++rank) {
    if (rank % kAtomsAPulse == 0) show_life();
    view.for_each_run(view.spot(rank), [&](int first, int end) {
      for (int other = first; other < end; ++other) {
        const double squared = view.squared_distance(view.spot(rank), other, view.units<double>());
        if (other == rank || squared >= least * least) continue;
        const auto [one, another] = std::minmax(cells.atom_at()[rank], cells.atom_at()[other]);
        refuse("atoms {} and {} overlap: they are {:.3g} apart, and must be at least {:.3g}", start.ids.of(one),
               start.ids.of(another), std::sqrt(squared), least);
      }
    });
  }
}

}  // namespace

Ids read_ids(const Atoms& atoms, const ArrayOpener& open_array) {
  constexpr double kLargestId = 0x1p53;
  const auto* arrays = std::get_if<Arrays>(&atoms.source);
  if (arrays == nullptr || !arrays->ids) return {};
  return within(atoms.label + ": ids", [&] {
    Ids ids{read_all(*arrays->ids, open_array)};
    for (double before = -HUGE_VAL; const double id : ids.given) {
      if (id != std::floor(id) || std::abs(id) > kLargestId) refuse("{} is not a whole number up to 2^53", id);
      if (id == before) refuse("{} is repeated", id);
      if (id < before) refuse("they must ascend, but {} follows {}", id, before);
      before = id;
    }
    return ids;
  });
}

Start read_start(const Problem& problem, const ArrayOpener& open_array) {
  const Timer timer("prepare the atoms");
  const Atoms& atoms = problem.atoms;
  if (const auto* fcc = std::get_if<Fcc>(&atoms.source))
    return {fcc_positions(atoms, *fcc), thermal_velocities(problem, fcc->temperature), {}};
  const auto& arrays = std::get<Arrays>(atoms.source);
  Start start{read_all(arrays.position, open_array),
              arrays.velocity ? read_all(*arrays.velocity, open_array) : thermal_velocities(problem, 0),
              read_ids(atoms, open_array)};
  within(atoms.label, [&] {
    wrap_into_box(atoms, start);
    expect_no_overlap(problem, start);
  });
  return start;
}

}  // namespace sim::molecular
