#include "kernels/spectral/plan.h"

#include <cmath>

#include "kernels/pointwise/calculus.h"

namespace sim::spectral {

Plan::Plan(fft::Slabs slabs, std::uint64_t seed, DeviceKind device)
    : slabs_(std::move(slabs)), seed_(seed), device_(device) {}

Expr Plan::table(const std::string& name, Space space, int axis, const std::function<double(int)>& value_at) {
  const auto [entry, is_new] = table_ids_.try_emplace({name, axis}, static_cast<int>(tables_.size()));
  const int first = domain(space).held().first.at(axis);
  if (is_new) tables_.push_back({extent(space).at(axis), [=](int index) { return value_at(first + index); }});
  return graph_.table(entry->second, axis);
}

Expr Plan::over_cells(const std::string& name, int axis, const std::function<double(int)>& value_at) {
  return table(name, Space::kCells, axis, value_at);
}

Expr Plan::over_modes(const std::string& name, const Basis& basis, int axis, const OfMode& value_at) {
  const fft::Wave wave = basis.at(axis);
  return table(name + std::to_string(static_cast<int>(wave)), Space::kModes, axis,
               [=, modes = modes_](int index) { return value_at(modes, wave, axis, index); });
}

Expr Plan::sum_over_axes(const std::string& name, const Basis& basis, const OfMode& value_at) {
  Expr sum = 0;
  for (int axis = 0; axis < grid_.dimensions; ++axis) sum += over_modes(name, basis, axis, value_at);
  return sum;
}

Expr Plan::product_over_axes(const std::string& name, const Basis& basis, const OfMode& value_at) {
  Expr product = 1;
  for (int axis = 0; axis < grid_.dimensions; ++axis) product *= over_modes(name, basis, axis, value_at);
  return product;
}

Expr Plan::coordinate(int axis) {
  if (axis >= grid_.dimensions) return 0;
  return over_cells("centre", axis, [axis, grid = grid_](int index) { return grid.centre(axis, index); });
}

Expr Plan::squared_wavenumber(const Basis& basis) {
  return sum_over_axes("k^2", basis,
                       [](const fft::Modes& modes, auto... mode) { return std::pow(modes.wavenumber(mode...), 2); });
}

Expr Plan::parseval_weight(const Basis& basis) { return product_over_axes("weight", basis, &fft::Modes::weight); }

Expr Plan::coefficient(Expr value) {
  if (device_ == DeviceKind::kGpu || !value.term().by_cell) return value;
  const auto [entry, is_new] = coefficients_.try_emplace(graph_.index_of(value));
  if (is_new) entry->second = {new_array(), value};
  return entry->second.first;
}

Routine Plan::coefficient_routine() const {
  Assign all{Space::kModes, {}};
  for (const auto& [index, store] : coefficients_) all.stores.push_back(store);
  return all.stores.empty() ? Routine{} : Routine{all};
}

pointwise::Kernel Plan::kernel_of(const Assign& assign) {
  std::vector<pointwise::Assignment> assignments;
  assignments.reserve(assign.stores.size());
  for (const auto& [array, value] : assign.stores) assignments.push_back({array.id(), value});
  return {graph_, assignments};
}

std::vector<Plan::Stage> Plan::stages_of(const Action& action) const {
  std::vector<Stage> stages;
  const auto add = [&](const char* work, Array array, Space space) {
    if (const auto name = names_.find(array.id()); name != names_.end())
      stages.push_back({work + name->second, array, space});
  };
  if (const auto* inverse = std::get_if<Inverse>(&action)) add("inverse.", inverse->values, Space::kCells);
  if (const auto* forward = std::get_if<Forward>(&action)) add("forward.", forward->modes, Space::kModes);
  if (const auto* assign = std::get_if<Assign>(&action)) {
    for (const auto& [array, value] : assign->stores)
      add(assign->space == Space::kCells ? "cells." : "modes.", array, assign->space);
  }
  return stages;
}

std::int64_t Plan::array_length() const {
  return divide_up(std::max(slabs_.cells.count(), slabs_.modes.count()), pointwise::kPadding) * pointwise::kPadding;
}

Routine substitute(Routine routine, const std::vector<std::pair<Expr, Expr>>& replacements) {
  for (Action& action : routine) {
    if (auto* assign = std::get_if<Assign>(&action)) {
      for (auto& [array, value] : assign->stores) value = pointwise::substitute(value, replacements);
    }
  }
  return routine;
}

}  // namespace sim::spectral
