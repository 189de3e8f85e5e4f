#include "kernels/phase_field/integrator.h"

#include <cmath>
#include <limits>

#include "kernels/device/instruments.h"

namespace sim::phase_field {
namespace {

// For work that depends on when the run was looked at.
void without_stages(const spectral::Machine::Task& task) {
  const Install no_stages(&Instruments::stages, nullptr);
  task(1);
}

}  // namespace

Integrator::Integrator(const Problem& problem, Target target, const ArrayOpener& open_array)
    : problem_(problem),
      script_(problem, target.device, target.ranks),
      machine_(make_machine(script_.plan, target)),
      dials_(script_.plan.dial_count()) {
  machine_->set_dials(dials_);
  for (const auto& [input, array] : script_.loads) machine_->load(*input, open_array, array);
  check(script_.conditions);

  // The step comes first, as its kernels also serve the other routines' transforms.
  Routine step = script_.measure;
  if (!step.empty()) append(step, script_.plan.coefficient_routine());
  append(step, script_.step);
  step_ = machine_->prepare(step);
  machine_->run_once(script_.start);
  coefficients_ = machine_->prepare(script_.measure.empty() ? script_.plan.coefficient_routine() : Routine{});
  accept_ = machine_->prepare(script_.accept);
  show_ = machine_->prepare(script_.show);
  resume_ = machine_->prepare(script_.resume);
  accept();
}

void Integrator::take(Steps steps, std::int64_t count) {
  if (count <= 0) return;
  if (view_) without_stages(resume_);
  view_.reset();
  set_clock(steps);
  if (std::exchange(coefficients_length_, steps.length) != steps.length) coefficients_(1);
  step_(count);
  if (!script_.measure.empty()) check_mobilities(steps);
}

Integrator::StepError Integrator::attempt(Instant from, double length) {
  take({from.step, from, length}, 1);
  StepError worst;
  for (const Unknown& u : script_.unknowns) {
    const Summary squares = machine_->summarise(u.values, Space::kModes);
    const double error = squares.finite() ? std::sqrt(squares.sum) : std::numeric_limits<double>::infinity();
    if (worst.field == nullptr || error > worst.share_of_tolerance) worst = {error, u.field};
  }
  return worst;
}

void Integrator::keep(Archive& archive, bool aside) {
  for (const Unknown& u : script_.unknowns) {
    machine_->keep(archive, "spectrum." + u.field->name, u.state);
    if (aside) machine_->keep(archive, "accepted_spectrum." + u.field->name, u.accepted);
  }
  if (!archive.restoring()) return;
  if (!aside) accept();
  resume_(1);
  view_.reset();
}

const View& Integrator::view(Instant now) {
  if (view_) return *view_;
  if (script_.reads_clock) set_clock({now.step, now, dials_[script_.clock.length.id()]});
  View& view = view_.emplace(View{});
  show_(1);
  for (const Unknown& u : script_.unknowns) {
    // Without a shape, since a transform has spread any NaN to every cell.
    view.fields.push_back({u.field->name, {}, machine_->summarise(u.values, Space::kCells)});
  }
  view.local_energy = machine_->summarise(script_.probe, Space::kCells);
  const double linear = probe(script_.linear_energy, Space::kModes).sum;
  view.free_energy =
      problem_.grid.cell_volume() * (view.local_energy.sum + static_cast<double>(problem_.grid.cell_count()) * linear);
  return view;
}

FieldSet Integrator::fields(Instant now) {
  view(now);
  FieldSet all;
  for (const Unknown& u : script_.unknowns) all[u.field->name] = machine_->open(u.values);
  return all;
}

Summary Integrator::probe(Expr density, Space space) {
  Task& task = probes_[{script_.plan.graph().index_of(density), space}];
  if (!task) task = machine_->prepare({Assign{space, {{script_.probe, density}}}});
  task(1);
  return machine_->summarise(script_.probe, space);
}

// One kernel checks them all, and only a failure is traced, by halves.
void Integrator::check(std::span<const Condition> conditions) {
  const Install no_stages(&Instruments::stages, nullptr);
  if (conditions.size() == 1) {
    conditions[0].expect_met(probe(conditions[0].value, Space::kCells), problem_.grid);
    return;
  }
  Expr failures = 0;
  for (const auto& [label, value, nonnegative] : conditions) {
    if (!value.term().constant()) failures += choose(is_finite(value), nonnegative ? value < 0 : 0, 1);
  }
  if (failures.is(0) || probe(failures, Space::kCells).max == 0) return;
  check(conditions.first(conditions.size() / 2));
  check(conditions.subspan(conditions.size() / 2));
}

void Integrator::set_clock(const Steps& steps) {
  const Clock& clock = script_.clock;
  const bool same_length = dials_[clock.length.id()] == steps.length;
  dials_[clock.step.id()] = static_cast<double>(steps.first);
  dials_[clock.origin_step.id()] = static_cast<double>(steps.origin.step);
  dials_[clock.origin_time.id()] = steps.origin.time;
  dials_[clock.length.id()] = steps.length;
  if (script_.reads_clock || !same_length) machine_->set_dials(dials_);
}

void Integrator::check_mobilities(const Steps& steps) {
  machine_->read_dials(dials_);
  const Field* field = nullptr;
  double least = 0;
  double step = std::numeric_limits<double>::infinity();
  for (std::size_t i = 0; i < script_.splittings.size(); ++i) {
    const std::optional<Splitting>& splitting = script_.splittings[i];
    if (!splitting || dials_[splitting->negative.least.id()] == 0 || dials_[splitting->negative.reading.id()] >= step)
      continue;
    field = &problem_.fields[i];
    least = dials_[splitting->negative.least.id()];
    step = dials_[splitting->negative.reading.id()];
  }
  if (field == nullptr) return;
  const double time = steps.origin.time + (step - static_cast<double>(steps.origin.step)) * steps.length;
  refuse_negative_mobility(*field, least, {static_cast<std::int64_t>(step), time});
}

}  // namespace sim::phase_field
