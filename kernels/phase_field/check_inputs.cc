// The solver's checks of the start, on the host: a piece of the grid at a time stands in for the device's arrays.

#include <algorithm>

#include "kernels/device/cpu_backend.h"
#include "kernels/phase_field/linear_term.h"
#include "kernels/phase_field/local_terms.h"
#include "kernels/pointwise/kernel.h"

namespace sim::phase_field {
namespace {

constexpr std::int64_t kPiece = 1 << 15;

template <class Real>
class StartCheck {
 public:
  StartCheck(const Problem& problem, const ArrayOpener& open_array) : grid_(problem.grid), seed_(problem.seed) {
    const auto read = [&](const InputField& input) {
      sources_.push_back({input, open_input(input, grid_, open_array)});
      return graph_.array(static_cast<int>(sources_.size()) - 1);
    };
    Leaves leaves{.position = {}, .time = 0, .step = 0, .fields = {}, .stored = read};
    for (int axis = 0; axis < grid_.dimensions; ++axis) {
      const std::string name = {"xyz"[axis]};
      leaves.position.at(axis) = read({name, name, formula::parse(name, {name})});
    }
    for (const Field& field : problem.fields) leaves.fields.push_back(read(field.initial));
    conditions_ = conditions_on(local_terms(problem, graph_, leaves), problem);
  }

  void run() {
    std::vector<pointwise::Assignment> assignments;
    assignments.reserve(conditions_.size());
    for (const Condition& condition : conditions_) {
      assignments.push_back({static_cast<int>(sources_.size() + assignments.size()), condition.value});
    }
    const pointwise::Kernel kernel(graph_, assignments);
    const std::int64_t piece = std::min(kPiece, grid_.cell_count());
    std::vector<Real> memory(piece * (sources_.size() + conditions_.size()));
    for (std::size_t first = 0; first < memory.size(); first += piece) arrays_.push_back(&memory[first]);

    std::vector<Summary> summaries(conditions_.size());
    for (std::int64_t first = 0; first < grid_.cell_count(); first += piece) {
      const int count = static_cast<int>(std::min(piece, grid_.cell_count() - first));
      read_piece(first, count);
      pointwise::prepare<Real>(backend_, kernel, {{count, 1, 1}, arrays_, {}, nullptr, seed_, first})();
      for (std::size_t i = 0; i < summaries.size(); ++i) {
        const Real* values = arrays_[assignments[i].array];
        for (int cell = 0; cell < count; ++cell) summaries[i].merge(Summary::of(values[cell], first + cell));
      }
    }
    for (std::size_t i = 0; i < summaries.size(); ++i) conditions_[i].expect_met(summaries[i], grid_);
  }

 private:
  struct Source {
    InputField input;
    std::unique_ptr<ArraySource> values;
  };

  void read_piece(std::int64_t first, int count) {
    for (std::size_t i = 0; i < sources_.size(); ++i) {
      const std::span<Real> values(arrays_[i], count);
      read_values(*sources_[i].values, first, values);
      const auto wrong = std::ranges::find_if(values, [](Real value) { return !std::isfinite(value); });
      if (wrong == values.end()) continue;
      refuse_non_finite(sources_[i].input, grid_, first + (wrong - values.begin()), *wrong, kPrecisionOf<Real>);
    }
  }

  Grid grid_;
  std::uint64_t seed_;
  CpuBackend backend_;
  pointwise::Graph graph_;
  std::vector<Source> sources_;
  std::vector<Condition> conditions_;
  std::vector<Real*> arrays_;  // the sources', and then the conditions'
};

}  // namespace

void check_inputs_of(const Problem& problem, Precision precision, const ArrayOpener& open_array) {
  check_step(problem);
  with_real(precision, [&]<class Real>(Real) { StartCheck<Real>(problem, open_array).run(); });
}

}  // namespace sim::phase_field
