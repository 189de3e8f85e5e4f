#pragma once

// Defines the functions of linear_solver.h, for the one file of each back end that instantiates them.

#include "kernels/elliptic/aggregation/cycle.h"
#include "kernels/elliptic/geometric/cycle.h"
#include "kernels/elliptic/iteration.h"
#include "kernels/elliptic/tiles/cycle.h"
#include "kernels/elliptic/transform_cycle.h"

namespace sim::elliptic {

template <class Backend>
std::unique_ptr<Cycle<double>> make_direct_solver(Backend& backend, const Medium& medium) {
  return std::make_unique<TransformCycle<Backend>>(backend, medium);
}

template <class Backend, class Operator>
std::unique_ptr<LinearSolver> iterate_in_float64(Backend& backend, const Medium& medium, const Subdomain& domain,
                                                 const Settings& settings, StoredOperator<Backend, Operator> a) {
  std::unique_ptr<Cycle<double>> cycle;
  if (settings.method == Method::kTransform) {
    cycle = make_direct_solver(backend, medium);
  } else if (settings.method != Method::kInterpolatedStencil) {
    cycle = std::make_unique<aggregation::AggregateCycle<Backend, Operator>>(
        backend, medium, domain, a.view,
        settings.method == Method::kMultigrid ? aggregation::kRobustRecipe : aggregation::kClassicRecipe);
  } else if constexpr (Operator::Row::kDimensions == 2) {
    cycle = std::make_unique<tiles::TileCycle<Backend, Operator>>(backend, medium, domain, a.view, settings.tile,
                                                                  settings.coarse_on_host);
  }
  return std::make_unique<Iteration<Backend, Operator, double>>(backend, medium, domain, std::move(a), std::move(cycle),
                                                                settings.goal);
}

template <int kAxes, class Backend>
std::unique_ptr<LinearSolver> make_in_dimensions(Backend& backend, const Medium& medium, const Subdomain& domain,
                                                 const Settings& settings) {
  if (!medium.uniform())
    return iterate_in_float64(backend, medium, domain, settings, store_variable<kAxes>(backend, medium.on(domain)));
  auto a = store_uniform<kAxes>(backend, medium.on(domain));
  if (settings.method != Method::kMultigrid) return iterate_in_float64(backend, medium, domain, settings, std::move(a));
  return std::make_unique<Iteration<Backend, UniformOperator<kAxes>, float>>(
      backend, medium, domain, std::move(a),
      std::make_unique<geometric::VCycle<Backend, kAxes>>(backend, medium, domain, settings.full_multigrid),
      settings.goal);
}

template <class Backend>
std::unique_ptr<LinearSolver> make_linear_solver(Backend& backend, const Medium& medium, const Subdomain& domain,
                                                 const Settings& settings) {
  return medium.grid.dimensions == 2 ? make_in_dimensions<2>(backend, medium, domain, settings)
                                     : make_in_dimensions<3>(backend, medium, domain, settings);
}

}  // namespace sim::elliptic
