#pragma once

#include <limits>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "kernels/core/stopwatch.h"
#include "kernels/device/device_array.h"
#include "kernels/transport/solve.h"

namespace sim::transport {

/// What the host prepares for a solver. It does not depend on how the equations are solved.
struct Setup {
  Setup(Problem given, const ArrayOpener& open_array)
      : problem(std::move(given)), domain(make_domain(problem, open_array)), forcing(problem, domain, open_array) {}
  Setup(const Setup&) = delete;
  Setup& operator=(const Setup&) = delete;

  Stopwatch watch;
  const Problem problem;
  const Domain domain;
  Forcing forcing;
  double seconds = watch.seconds();
};

/// What steady and unsteady runs share.
template <class Backend>
struct State {
  State(std::unique_ptr<Setup> given, Precision of_results) : setup(std::move(given)), precision(of_results) {
    cells.upload(setup->forcing.start, phi.get());
    equations.upload(setup->forcing, {});
  }

  Observation observation(std::vector<Scalar> series, bool at_start) {
    Observation seen{{}, std::move(series), {}};
    if (const std::optional<std::string> warning = at_start ? setup->forcing.warning() : std::nullopt)
      seen.warnings.push_back(*warning);
    if (solve.unbalanced() && !std::exchange(warned_of_balance, true)) {
      seen.warnings.emplace_back(
          "the residual meets the tolerance, but the solve ended before the fluxes balanced to it; compare their "
          "metrics");
    }
    return seen;
  }

  Summary summarise() { return cells.backend.reduce(cells.count, Summarise<double>{phi.get()}); }

  /// Of a solve that has ended.
  std::optional<Error> failure() {
    std::optional<Error> error = solve.convergence().failure("transport.");
    if (error && solve.convergence().state() == krylov::Convergence::State::kStagnated && setup->problem.flows()) {
      const char* gentler = setup->problem.limited ? "convection: UPWIND, " : "";
      return Error(error->reason(),
                   std::string(error->what()) + "; try " + gentler + "more sweeps, or short steps in time");
    }
    if (error || precision == Precision::kFloat64) return error;
    if (summarise().largest_magnitude() <= std::numeric_limits<float>::max()) return std::nullopt;
    return Error(Reason::kBlowUp, "phi passes 3.4e38, where float32 ends; use precision: FLOAT64");
  }

  std::vector<Scalar> metrics(std::int64_t iterations, std::int64_t corrections) {
    std::vector<Scalar> all = cells.plan.report.metrics();
    all.insert(all.end(), {{"cells", static_cast<double>(cells.count)},
                           {"mesh_seconds", setup->seconds},
                           {"iterations", static_cast<double>(iterations)},
                           {"corrections", static_cast<double>(corrections)}});
    const std::vector<Sums> inflows = equations.inflows(phi.get());
    std::map<std::string, Sums> totals;
    for (std::size_t index = 0; const mesh::Group& group : setup->domain.mesh.groups) {
      for (const int side : setup->domain.boundary.of_groups[index++]) {
        if (side != mesh::Boundary::kInside) totals[group.name].merge(inflows[side]);
      }
    }
    for (const auto& [group, total] : totals) {
      all.push_back({"flux_" + group, total.first});
      if (setup->problem.flows()) all.push_back({"convected_" + group, total.second});
    }
    return all;
  }

  FieldSet fields() {
    FieldSet all;
    all["phi"] = in_precision(precision, std::make_unique<DeviceArray<Backend, double>>(
                                             cells.backend, cells.in_order(phi.get()), Shape{cells.count}));
    return all;
  }

  std::unique_ptr<Setup> setup;
  Precision precision;
  Cells<Backend> cells{setup->problem, setup->domain};
  Equations<Backend> equations{setup->problem, setup->domain, cells};
  System<Backend> system{setup->problem, setup->domain, cells};
  Solve<Backend> solve{setup->problem, setup->domain, cells, equations, system};
  typename Cells<Backend>::Vector phi = cells.new_vector();
  bool warned_of_balance = false;
};

}  // namespace sim::transport
