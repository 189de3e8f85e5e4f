#include "kernels/phase_field/difference_solver.h"

#include <algorithm>
#include <cmath>

#include "kernels/core/fail.h"
#include "kernels/device/devices.h"
#include "kernels/phase_field/differences.h"
#include "kernels/phase_field/explicit_limit.h"
#include "kernels/phase_field/observation.h"
#include "kernels/phase_field/polynomial.h"
#include "kernels/pointwise/calculus.h"
#include "kernels/solver/stepped_solver.h"
#include "kernels/stencil/machine.h"

namespace sim::phase_field {
namespace {

constexpr const char* kShortenTheStep = "shorten time.step";

class DifferenceSolver final : public SteppedSolver {
 public:
  DifferenceSolver(Problem problem, Target target, const ArrayOpener& open_array)
      : SteppedSolver(std::get<FixedSteps>(problem.time)),
        problem_(std::move(problem)),
        precision_(target.precision),
        equations_(problem_, precision_, target.ranks),
        machine_(make_machine(equations_.plan, target, open_array)) {
    const Summariser at_start = [this](std::span<const Expr> values) { return summarise(values); };
    check_conditions(problem_, equations_.terms, at_start);
    check_explicit_step(problem_, graph(), equations_.terms, at_start, open_array);
    if (problem_.mask) cells_inside_ = summarise(Expr(1)).sum;
    step_ = machine_->prepare_step(equations_.next);
  }

  [[nodiscard]] double updates_per_step() const override { return static_cast<double>(problem_.grid.cell_count()); }
  [[nodiscard]] double effort_per_update() const override { return 4.0 * static_cast<double>(problem_.fields.size()); }
  [[nodiscard]] std::int64_t next_look() const override { return look_after(now().step); }
  [[nodiscard]] std::string blow_up_advice() const override { return advice_on_blow_up(kShortenTheStep); }

  [[nodiscard]] std::vector<Scalar> metrics() const override {
    return {{"kernels_compiled", static_cast<double>(kernels_compiled() - compiled_before_)}};
  }

  Observation observe() override {
    View view{{}, summarise(equations_.energy)};
    view.free_energy = view.local_energy.sum * problem_.grid.cell_volume();
    for (int index = 0; const Field& field : problem_.fields)
      view.fields.push_back({field.name, problem_.grid.shape(), machine_->summarise_stored(index++, equations_.mask)});
    Observation observation = observation_of(view, cells_inside_);
    if (!std::isfinite(view.free_energy)) return observation;
    if (now().step == 0) {
      observation.warnings = warnings_of_backward_diffusion();
      if (const auto warning = lost_in_rounding()) observation.warnings.push_back(*warning);
    }
    for (const auto& warning : {rising_energy(view.free_energy), outgrown_step()}) {
      if (warning) observation.warnings.push_back(*warning);
    }
    if (!warned_of_step_) check_signs();
    return observation;
  }

  FieldSet fields() override {
    FieldSet all;
    for (int index = 0; const Field& field : problem_.fields) all[field.name] = machine_->open(index++);
    return all;
  }

 private:
  pointwise::Graph& graph() { return equations_.plan.graph(); }
  [[nodiscard]] stencil::Clock clock(double length) const {
    return {static_cast<double>(now().step), now().time, length};
  }

  [[nodiscard]] double step_length() const { return std::get<FixedSteps>(problem_.time).longest_step(); }

  void take_step(double length) override {
    step_(clock(length));
    if (instruments().stages == nullptr) return;
    for (const auto& [name, values] : fields()) instruments().stages->add(name, *values);
  }

  void wait() override { machine_->synchronize(); }

  void keep_state(Archive& archive) override {
    for (int index = 0; const Field& field : problem_.fields) machine_->keep(archive, "field." + field.name, index++);
    energy_.keep(archive);
    archive.keep("warned_of_step", warned_of_step_);
  }

  // Over the cells inside any mask. The first use of a list compiles it.
  std::vector<Summary> summarise(std::span<const Expr> values) {
    std::vector<Summary> summaries(values.size());
    std::vector<std::size_t> batch;
    for (std::size_t index = 0; index < values.size(); ++index) {
      const std::optional<Summary> known = summary_without_a_pass(values[index]);
      if (known) summaries[index] = *known;
      if (!known) batch.push_back(index);
      if (batch.empty() || (batch.size() < problem_.fields.size() && index + 1 < values.size())) continue;
      probe_for(values, batch)(clock(step_length()));
      for (int result = 0; const std::size_t wanted : std::exchange(batch, {}))
        summaries[wanted] = machine_->summarise_result(result++, equations_.mask);
    }
    return summaries;
  }

  Summary summarise(Expr value) { return summarise(std::span(&value, 1)).front(); }

  std::optional<Summary> summary_without_a_pass(Expr value) {
    if (const double number = value.term().value; value.term().constant() && cells_inside_ > 0) {
      Summary summary = Summary::of(number, 0);
      summary.sum *= cells_inside_;
      return summary;
    }
    const auto state = std::ranges::find_if(values_, [&](Expr field) { return field.same_as(value); });
    if (state == values_.end()) return std::nullopt;
    return machine_->summarise_stored(static_cast<int>(state - values_.begin()), equations_.mask);
  }

  const stencil::Machine::Task& probe_for(std::span<const Expr> values, const std::vector<std::size_t>& batch) {
    std::vector<Expr> chosen;
    std::vector<int> terms;
    terms.reserve(batch.size());
    for (const std::size_t index : batch) terms.push_back(graph().index_of(chosen.emplace_back(values[index])));
    stencil::Machine::Task& probe = probes_[terms];
    if (!probe) probe = machine_->prepare_probe(chosen);
    return probe;
  }

  std::vector<std::string> warnings_of_backward_diffusion() {
    std::vector<std::string> warnings;
    for (std::size_t index = 0; const Field& field : problem_.fields) {
      const LocalField& local = equations_.terms.fields[index++];
      const Polynomial linear = linear_polynomial(field, local, problem_, graph());
      if (!field.conserved || linear.size() > 1) continue;
      if (summarise(local.mobility * (derivative(local.slope, local.value) + linear[0])).min < 0)
        warnings.push_back(warn_of_backward_diffusion(field));
    }
    return warnings;
  }

  std::optional<std::string> rising_energy(double energy) {
    if (!equations_.lowers_energy) return std::nullopt;
    const auto rounding = [&] {
      return rounding_allowance(precision_) * problem_.grid.cell_volume() * summarise(equations_.sensitivity).sum;
    };
    return energy_.record(now(), energy, rounding, kShortenTheStep);
  }

  std::optional<std::string> lost_in_rounding() {
    constexpr double kShareWorthAWarning = 0.25;
    if (precision_ != Precision::kFloat32) return std::nullopt;
    const std::vector<Summary> changes = summarise(equations_.changes);
    for (std::size_t index = 0; const Summary& roundings : summarise(equations_.roundings)) {
      const Field& field = problem_.fields[index];
      if (!(roundings.sum > kShareWorthAWarning * changes[index++].sum)) continue;
      return fmt::format(
          "a step changes {} by little more than float32 rounds it, so it may freeze or lag; use precision: FLOAT64",
          field.name);
    }
    return std::nullopt;
  }

  // The start could not foresee every state.
  std::optional<std::string> outgrown_step() {
    if (warned_of_step_ || now().step == 0) return std::nullopt;
    const std::vector<Summary> rates = summarise(decay_rates_);
    const auto fastest = std::ranges::max_element(rates, {}, &Summary::max);
    const double step = step_length();
    constexpr double kHarmlessInAFewCells = 1.05;
    if (!(step * fastest->max > 2 * kHarmlessInAFewCells)) return std::nullopt;
    warned_of_step_ = true;
    return fmt::format(
        "by step {}, time {:g}, {} has become too stiff for a time.step of {:g}; the largest valid step is now {:g}",
        now().step, now().time, problem_.fields[fastest - rates.begin()].name, step, round_step_down(2 / fastest->max));
  }

  void check_signs() {
    std::vector<Expr> mobilities(problem_.fields.size());
    std::ranges::transform(equations_.terms.fields, mobilities.begin(), &LocalField::mobility);
    for (std::size_t index = 0; const Summary& summary : summarise(mobilities)) {
      const Field& field = problem_.fields[index++];
      if (summary.finite() && summary.goes_negative()) refuse_negative_mobility(field, summary.min, now());
      const Expr kappa = equations_.terms.fields[index - 1].varying_kappa;
      if (!field.varying_kappa || !kappa.term().by_dial) continue;
      if (const Summary values = summarise(kappa); values.goes_negative()) {
        refuse("{}: may not be negative, but falls to {:g} by step {}, time {:g}", field.varying_kappa->label,
               values.min, now().step, now().time);
      }
    }
  }

  std::int64_t compiled_before_ = kernels_compiled();
  const Problem problem_;
  Precision precision_;
  Differences equations_;
  std::vector<Expr> values_ = equations_.terms.values();
  std::vector<Expr> decay_rates_ = decay_rates(problem_, graph(), equations_.terms);
  std::unique_ptr<stencil::Machine> machine_;
  stencil::Machine::Task step_;
  std::map<std::vector<int>, stencil::Machine::Task> probes_;     // by their terms
  double cells_inside_ = problem_.mask ? 0 : updates_per_step();  // 0 until they are counted
  EnergyWatch energy_;
  bool warned_of_step_ = false;
};

}  // namespace

std::unique_ptr<Solver> make_difference_solver(const Problem& problem, Target target, const ArrayOpener& open_array) {
  return std::make_unique<DifferenceSolver>(problem, target, open_array);
}

}  // namespace sim::phase_field
