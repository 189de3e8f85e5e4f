#include "kernels/phase_field/script.h"

#include <algorithm>
#include <cmath>

#include "kernels/phase_field/schemes.h"
#include "kernels/pointwise/calculus.h"

namespace sim::phase_field {
namespace {

Expr kept_by_dealiasing(const Problem& problem, const Field& field, Plan& plan) {
  if (!problem.dealias_above) return 1;
  return plan.product_over_axes("kept", field.basis,
                                [limit = *problem.dealias_above](const fft::Modes& modes, auto... mode) {
                                  return modes.share_of_highest(mode...) < limit ? 1 : 0;
                                });
}

// Declares the fields, and returns the local free energy.
Expr add_unknowns(const Problem& problem, Script& script) {
  Plan& plan = script.plan;
  Leaves leaves{{plan.coordinate(0), plan.coordinate(1), plan.coordinate(2)},
                script.clock.time(),
                script.clock.step,
                {},
                [&](const InputField& input) { return script.loads.emplace_back(&input, plan.new_array()).second; }};
  for (const Field& field : problem.fields) {
    Unknown& u = script.unknowns.emplace_back();
    u.field = &field;
    u.state = plan.new_array();
    u.modes = plan.new_array(field.name);
    u.values = plan.new_array(field.name);
    u.k2 = plan.squared_wavenumber(field.basis);
    u.linear = linear_term(field, problem, plan.graph(), u.k2);
    u.linear_at_0 = linear_term(field, problem, plan.graph(), 0);
    u.kept = kept_by_dealiasing(problem, field, plan);
    script.loads.emplace_back(&field.initial, u.values);
    leaves.fields.push_back(u.values);
  }
  const LocalTerms terms = local_terms(problem, plan.graph(), leaves);
  script.conditions = conditions_on(terms, problem);

  std::vector<std::pair<Expr, Expr>> lifted;
  for (std::size_t i = 0; Unknown & u : script.unknowns) {
    u.local = terms.fields[i++];
    u.lift = Lift(plan, u.field->basis, u.local.wall_values, {u.state, u.modes}, script.start);
    if (!u.lift.value().is(0)) lifted.emplace_back(u.values, u.value());
  }
  for (Unknown& u : script.unknowns) {
    for (Expr* term : {&u.local.slope, &u.local.mobility, &u.local.source, &u.local.noise})
      *term = substitute(*term, lifted);
  }
  return substitute(terms.energy, lifted);
}

void add_first_transforms(Script& script) {
  for (const Unknown& u : script.unknowns) {
    if (!u.lift.value().is(0))
      script.start.emplace_back(Assign{Space::kCells, {{u.values, u.values - u.lift.value()}}});
    const Expr coefficients = u.kept * script.plan.normalisation() * u.modes;
    append(script.start, {spectral::Forward{u.field->basis, u.values, u.modes}, spectral::MakeHermitian{u.modes},
                          Assign{Space::kModes, {{u.state, coefficients}, {u.modes, coefficients}}}});
  }
}

Routine to_values(const std::vector<Unknown>& unknowns) {
  Routine routine;
  for (const Unknown& u : unknowns) routine.emplace_back(spectral::Inverse{u.field->basis, u.modes, u.values});
  return routine;
}

Assign copy(Array from, Array to) { return {Space::kModes, {{to, from}}}; }

void add_step(const Problem& problem, const Rates& rates, Script& script) {
  Routine& opening = rates.measure.empty() ? script.step : script.measure;
  std::vector<std::vector<Stage>> stages;  // by field
  for (std::size_t i = 0; Unknown & u : script.unknowns) {
    const Array from = u.accepted = problem.adaptive() ? script.plan.new_array() : u.state;
    if (problem.adaptive()) {
      opening.emplace_back(copy(from, u.modes));
      script.accept.emplace_back(copy(u.state, from));
    }
    script.splittings.push_back(rates.of_field[i].splitting);
    stages.push_back(stages_of(problem, script.plan, script.clock.length, u, rates.of_field[i++], from));
  }
  append(opening, to_values(script.unknowns));
  append(opening, rates.measure);

  for (std::size_t stage = 0; stage < stages.front().size(); ++stage) {
    if (stage > 0) append(script.step, to_values(script.unknowns));
    std::vector<std::pair<Expr, Expr>> here = {
        {script.clock.stage, script.plan.argument("stage time", stages.front()[stage].time)}};
    for (std::size_t i = 0; i < stages.size(); ++i) here.emplace_back(script.unknowns[i].state, stages[i][stage].at);
    append(script.step, substitute(rates.evaluate, here));
    for (const std::vector<Stage>& of_field : stages) script.step.emplace_back(of_field[stage].update);
  }
  if (script.reads_clock) script.step.emplace_back(spectral::Count{script.clock.step});
}

// What u L u / 2 gains from the lift, on which L acts as L(0) - L'(0) * Laplacian.
Expr lift_energy(const Unknown& u) {
  const Expr lift = u.lift.value();
  const std::pair<Expr, Expr> at_zero(u.k2, 0);
  const Expr kappa = substitute(derivative(u.linear, u.k2), {&at_zero, 1});
  return u.linear_at_0 * lift * (u.value() - lift / 2) +
         (std::isfinite(kappa.term().value) ? kappa / 2 * u.lift.squared_gradient() : 0);
}

void add_observation(Expr local_energy, const Rates& rates, Script& script) {
  script.probe = script.unknowns.front().modes;
  Assign show{Space::kCells, {}};
  std::vector<std::pair<Expr, Expr>> shown;
  script.relative_sensitivity = magnitude(local_energy);
  for (std::size_t i = 0; const Unknown& u : script.unknowns) {
    if (!u.lift.value().is(0)) {
      local_energy += lift_energy(u);
      show.stores.emplace_back(u.values, u.value());
      shown.emplace_back(u.value(), u.values);
    }
    script.resume.emplace_back(copy(u.state, u.modes));
    const Expr power = script.plan.parseval_weight(u.field->basis) * square(u.state);
    script.linear_energy += u.linear / 2 * power;
    script.relative_sensitivity += magnitude(u.value() * u.local.slope);
    script.absolute_sensitivity += magnitude(u.local.slope + u.linear_at_0 * u.value());
    const bool bare = u.field->conserved && u.linear.term().constant();
    script.signs.push_back({bare ? u.local.mobility * (derivative(u.local.slope, u.value()) + u.linear) : 0,
                            u.field->conserved ? choose(u.k2, power, 0) : power,
                            rates.of_field[i++].lag(script.clock.length)});
  }
  show.stores.emplace_back(script.probe, local_energy);
  script.show = to_values(script.unknowns);
  script.show.emplace_back(show);
  for (Expr* density : {&script.relative_sensitivity, &script.absolute_sensitivity})
    *density = substitute(*density, shown);
  for (Signs& signs : script.signs) signs.bare_diffusivity = substitute(signs.bare_diffusivity, shown);
}

}  // namespace

Script::Script(const Problem& problem, DeviceKind device, Ranks* ranks)
    : plan(fft::Slabs(problem.grid, static_cast<int>(count_of(problem.blocks)), ranks), problem.seed, device) {
  const Expr local_energy = add_unknowns(problem, *this);
  reads_clock = local_energy.term().by_dial;
  lowers_energy = !reads_clock;
  for (const Unknown& u : unknowns) {
    const bool open = u.field->conserved && std::ranges::count(u.field->basis, fft::Wave::kSine) > 0;
    reads_clock |= u.local.mobility.term().by_dial || u.local.source.term().by_dial || !u.local.noise.is(0);
    lowers_energy &= u.local.source.is(0) && u.local.noise.is(0) && !open;
  }
  const Rates rates(problem, plan, clock, unknowns, start);
  add_first_transforms(*this);
  reads_clock |= !rates.measure.empty();  // for the step of an alarm
  add_step(problem, rates, *this);
  add_observation(local_energy, rates, *this);
}

}  // namespace sim::phase_field
