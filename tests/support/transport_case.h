#pragma once

#include <fmt/format.h>

#include <cmath>
#include <string>
#include <vector>

#include "kernels/transport/domain.h"
#include "tests/support/job_case.h"

namespace sim::testing {

/// Each shape of cell, and the blocks of a box of so many a side.
struct Element {
  const char* name;
  int dimensions;

  [[nodiscard]] std::string box(int side, double distortion = 0.15) const {
    return fmt::format("mesh.box={{cells:[{0},{0}{1}] element:{2} distortion:{3}}}", side,
                       dimensions == 3 ? fmt::format(",{}", side) : "", name, distortion);
  }
};

constexpr std::array<Element, 6> kElements = {
    {{"TRIANGLE", 2}, {"QUADRILATERAL", 2}, {"TETRAHEDRON", 3}, {"PYRAMID", 3}, {"PRISM", 3}, {"HEXAHEDRON", 3}}};

/// The root mean square over the mesh of phi less a formula.
inline double transport_error(const JobCase& job, const std::string& exact) {
  const transport::Domain domain = make_domain(std::get<transport::Problem>(job.model()), {});
  const std::vector<double> phi = job.field("phi");
  const std::vector<double> expected =
      read_input({"", "", formula::parse(exact, {"x", "y", "z"})}, domain, domain.volumes.centroids, {});
  double squares = 0;
  double size = 0;
  for (int cell = 0; cell < domain.cells(); ++cell) {
    squares += std::pow(phi[cell] - expected[cell], 2) * domain.volumes.sizes[cell];
    size += domain.volumes.sizes[cell];
  }
  return std::sqrt(squares / size);
}

/// All that enters through the groups.
inline double net_inflow(const JobCase& job) {
  double sum = 0;
  for (const auto& [name, value] : job.solver->metrics())
    sum += name.starts_with("flux_") || name.starts_with("convected_") ? value : 0;
  return sum;
}

/// A flow at 30 degrees to x carries a step across the unit square.
constexpr const char* kObliqueStep = R"txt(
  mesh { box { cells: [24, 24] distortion: 0.15 } }
  transport {
    coefficient { constant: 4e-4 } u { constant: 0.866 } v { constant: 0.5 } tolerance: 1e-10
    boundary { on: "x_low" value { constant: 1 } } boundary { on: "y_low" value { constant: 0 } } })txt";

/// From x_low to x_high, in a medium that varies.
constexpr const char* kConduction = R"txt(
  mesh { box { cells: [24, 20] distortion: 0.15 } }
  transport {
    coefficient { formula: "1 + 3*x*y" } tolerance: 1e-10
    boundary { on: "x_low" value { constant: 1 } } boundary { on: "x_high" value { constant: 0 } } })txt";

}  // namespace sim::testing
