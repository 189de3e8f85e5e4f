#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <span>
#include <vector>

#include "kernels/device/cpu_backend.h"
#include "kernels/field/faces.h"
#include "kernels/phase_field/local_terms.h"
#include "kernels/pointwise/kernel.h"

namespace sim::phase_field {

/// Some of a problem's cells at its start, on the host, where they stand in for a device's arrays. Borrows the problem.
template <class Real>
class HostCells {
 public:
  /// Computes its values, for the cells as they are then.
  struct Evaluation {
    std::function<void(int count, std::int64_t first_cell)> run;
    std::shared_ptr<std::vector<std::vector<Real>>> values;
  };

  HostCells(const Problem& problem, const ArrayOpener& open_array, int capacity)
      : problem_(problem), capacity_(capacity) {
    const auto read = [&](const InputField& input) {
      sources_.push_back({input, open_input(input, problem.grid, open_array), std::vector<Real>(capacity)});
      return graph_.array(static_cast<int>(sources_.size()) - 1);
    };
    const auto read_side = [&](const InputField& input, int side) -> Expr {
      const Grid faces = side_grid(problem.grid, side);
      return scan_input(input, faces, open_array).sum / static_cast<double>(faces.cell_count());
    };
    Leaves leaves{.position = {}, .time = 0, .step = 0, .fields = {}, .stored = read, .stored_on_side = read_side};
    for (const Field& field : problem.fields) leaves.fields.push_back(read(field.initial));
    if (problem.mask) read(*problem.mask);
    for (int axis = 0; axis < problem.grid.dimensions; ++axis) {
      const std::string name = {"xyz"[axis]};
      leaves.position.at(axis) = read({name, name, formula::Formula::named(name)});
    }
    terms_ = local_terms(problem, graph_, leaves);
  }

  [[nodiscard]] pointwise::Graph& graph() { return graph_; }
  [[nodiscard]] const LocalTerms& terms() const { return terms_; }
  [[nodiscard]] std::vector<Real>& field(std::size_t index) { return sources_[index].values; }
  [[nodiscard]] bool is_inside(int place) const {
    return !problem_.mask || sources_[problem_.fields.size()].values[place] > 0;
  }

  /// Puts a run of the grid's cells at a place, and refuses inputs that are not finite there.
  void read(std::int64_t first, int count, int place = 0) {
    for (Source& source : sources_) {
      const std::span<Real> run = std::span(source.values).subspan(place, count);
      read_values(*source.array, first, run);
      const auto wrong = std::ranges::find_if(run, [](Real value) { return !std::isfinite(value); });
      if (wrong == run.end()) continue;
      refuse_non_finite(source.input, problem_.grid, first + (wrong - run.begin()), *wrong, kPrecisionOf<Real>);
    }
  }

  [[nodiscard]] Evaluation prepare(std::span<const Expr> wanted) {
    auto values = std::make_shared<std::vector<std::vector<Real>>>(wanted.size(), std::vector<Real>(capacity_));
    std::vector<Real*> arrays;
    arrays.reserve(sources_.size() + wanted.size());
    for (Source& source : sources_) arrays.push_back(source.values.data());
    std::vector<pointwise::Assignment> assignments;
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      assignments.push_back({static_cast<int>(arrays.size()), wanted[i]});
      arrays.push_back((*values)[i].data());
    }
    return {[this, arrays, kernel = pointwise::Kernel(graph_, assignments)](int count, std::int64_t first_cell) {
              pointwise::prepare<Real>(backend_, kernel,
                                       {{count, 1, 1}, arrays, {}, nullptr, problem_.seed, first_cell})();
            },
            values};
  }

 private:
  struct Source {
    InputField input;
    std::unique_ptr<ArraySource> array;
    std::vector<Real> values;
  };

  const Problem& problem_;
  int capacity_;
  CpuBackend backend_;
  pointwise::Graph graph_;
  std::vector<Source> sources_;  // the fields come first, and then any mask
  LocalTerms terms_;
};

}  // namespace sim::phase_field
