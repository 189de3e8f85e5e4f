#include "kernels/phase_field/differences.h"

#include <algorithm>
#include <cmath>

#include "kernels/field/faces.h"
#include "kernels/formula/program.h"
#include "kernels/phase_field/polynomial.h"
#include "kernels/pointwise/calculus.h"

namespace sim::phase_field {
namespace {

using BySide = std::array<Expr, 6>;

// One field's equation.
class FieldStencils {
 public:
  FieldStencils(const Problem& problem, std::size_t index, Differences& all, Expr mask, Precision precision)
      : plan_(all.plan),
        field_(problem.fields[index]),
        local_(all.terms.fields[index]),
        values_(all.terms.values()),
        mask_(mask),
        in_float32_(precision == Precision::kFloat32),
        linear_(linear_polynomial(field_, local_, problem, plan_.graph())) {}

  [[nodiscard]] Expr next() { return choose(0 < mask_, local_.value + change(in_float32_), local_.value); }

  [[nodiscard]] Expr change(bool rounded) {
    Expr rate = (field_.conserved ? 0 : relaxation()) + local_.source;
    for (int side = 0; side < 2 * plan_.grid().dimensions; ++side) {
      if (field_.wall_fluxes.at(side))
        rate += choose(plan_.at_wall(side), per_length(side / 2) * local_.wall_fluxes.at(side), 0);
    }
    return (field_.conserved ? exchange(rounded) : 0) + plan_.length() * rate;
  }

  // u L u / 2, summed by parts.
  [[nodiscard]] Expr linear_energy() {
    Expr energy = linear_[0] * square(local_.value);
    if (linear_.size() > 1) {
      energy += over_axes(2, [&](int side) {
        const Expr step = plan_.beside(local_.value, side) - local_.value;
        return through(side, on_face(linear_[1], side) * square(step),
                       linear_[1] * square(2 * (local_.wall_values.at(side) - local_.value))) /
               2;
      });
    }
    if (linear_.size() > 2) energy += linear_[2] * square(divergence(1, local_.value, local_.wall_values));
    return energy / 2;
  }

 private:
  // L acts on a wall's value as L(0) does: the field's Laplacian is taken as 0 there.
  Expr potential() {
    Expr sum = local_.slope + linear_[0] * local_.value;
    if (linear_.size() == 2) sum = sum - divergence(linear_[1], local_.value, local_.wall_values);
    if (linear_.size() == 3) {
      const Expr laplacian = plan_.hold(divergence(1, local_.value, local_.wall_values));
      sum = sum - linear_[1] * laplacian + divergence(linear_[2], laplacian, {});
    }
    return sum;
  }

  Expr relaxation() { return -local_.mobility * potential() + noise(local_.mobility * local_.noise, white_noise(0)); }

  // What a step brings a conserved field.
  Expr exchange(bool rounded) {
    BySide on_walls;
    for (std::size_t side = 0; side < on_walls.size(); ++side)
      on_walls.at(side) = local_.wall_slopes.at(side) + linear_[0] * local_.wall_values.at(side);
    const Expr mu = plan_.hold(potential());
    return over_axes(0, [&](int side) {
      const auto [uniform, varying] = split(local_.mobility);
      const Expr over_step = plan_.length() * per_length(side / 2);
      Expr gain = over_step * (uniform * per_length(side / 2)) * pull(varying, mu, on_walls, side);
      if (!local_.noise.is(0)) gain += over_step * noise_through(side);
      return rounded ? rounded_alike(gain, side) : gain;
    });
  }

  // A face takes its number from the cell below it.
  Expr noise_through(int side) {
    const Expr drawn = plan_.hold(white_noise(side / 2));
    const Expr temperature = (plan_.hold(local_.noise) + plan_.beside(local_.noise, side)) / 2;
    return through(
        side, noise(on_face(local_.mobility, side) * temperature, side % 2 == 1 ? drawn : -plan_.beside(drawn, side)),
        noise(2 * local_.mobility * local_.noise, white_noise(3 + side)));
  }

  // To a number that both cells can add exactly. Left to each cell, the rounding of small changes would drain the
  // field.
  Expr rounded_alike(Expr gain, int side) {
    const Expr size = magnitude(local_.value) + magnitude(plan_.beside(local_.value, side));
    return side % 2 == 1 ? (size + gain) - size : size - (size - gain);
  }

  // Into a uniform factor and one that varies, of which one is 1.
  static std::pair<Expr, Expr> split(Expr coefficient) {
    return coefficient.term().by_cell ? std::pair(Expr(1), coefficient) : std::pair(coefficient, Expr(1));
  }

  // The weight times the rise of a value across a side.
  Expr pull(Expr weight, Expr value, const BySide& on_walls, int side) {
    const Expr own = plan_.hold(value);
    return through(side, on_face(weight, side) * (plan_.beside(own, side) - own),
                   weight * (2 * (on_walls.at(side) - own)));
  }

  // div(coefficient grad value)
  Expr divergence(Expr coefficient, Expr value, const BySide& on_walls) {
    const std::pair<Expr, Expr> factors = split(coefficient);
    return over_axes(2, [&](int side) { return pull(factors.second, value, on_walls, side); }, factors.first);
  }

  // The harmonic mean is right between materials, and makes a cell of 0 an insulator. It would pin an interface whose
  // mobility vanishes in the phases.
  Expr on_face(Expr coefficient, int side) {
    if (!coefficient.term().by_cell) return coefficient;
    if (depends_on(coefficient, values_)) return (plan_.hold(coefficient) + plan_.beside(coefficient, side)) / 2;
    const Expr resistance = plan_.hold(1 / magnitude(coefficient));
    return 2 / (resistance + plan_.beside(resistance, side));
  }

  // What passes a side of a cell: `between` two cells, or `at_value` on a wall that has one. The plan's mirror image
  // closes a plain wall at no cost.
  Expr through(int side, Expr between, Expr at_value) {
    const Expr passed = choose(0 < plan_.beside(mask_, side), between, 0);
    const bool noisy = field_.conserved && !local_.noise.is(0) && !plan_.grid().periodic.at(side / 2);
    if (!field_.has_value_on(side / 2) && !noisy) return passed;
    return choose(plan_.at_wall(side), field_.wall_values.at(side) ? at_value : 0, passed);
  }

  // The factor times the sum of `term(side)` over a cell's sides, each over its spacing to that power.
  template <class Term>
  Expr over_axes(int power, const Term& term, Expr factor = 1) {
    Expr sum = 0;
    for (int axis = 0; axis < plan_.grid().dimensions; ++axis) {
      if (plan_.grid().cells.at(axis) == 1 && !field_.has_value_on(axis)) continue;
      const Expr scale = apply(pointwise::Operation::kPower, per_length(axis), power);
      sum += factor * scale * (term(2 * axis) + term(2 * axis + 1));
    }
    return sum;
  }

  Expr per_length(int axis) {
    return plan_.graph().argument(std::string("1 / d") + "xyz"[axis], 1 / plan_.grid().spacing.at(axis));
  }

  // By the fluctuation-dissipation theorem, for M kT and a forcing that is held for one step.
  Expr noise(Expr strength, Expr white) {
    const Expr per_volume = plan_.graph().argument("2 / cell volume", 2 / plan_.grid().cell_volume());
    return local_.noise.is(0) ? 0 : square_root(positive_part(per_volume / plan_.length() * strength)) * white;
  }

  Expr white_noise(int which) {
    return plan_.graph().random(pointwise::Term::Kind::kNormal, formula::stream_of(field_.noise.name, -1 - which),
                                plan_.step());
  }

  stencil::Plan& plan_;
  const Field& field_;
  const LocalField& local_;
  std::vector<Expr> values_;
  Expr mask_;
  bool in_float32_;
  Polynomial linear_;
};

bool is_fed(const Field& field, const LocalField& local) {
  const auto changes = [](Expr value) { return value.term().by_dial; };
  const auto given = [](const std::optional<InputField>& input) { return input.has_value(); };
  return !local.source.is(0) || !local.noise.is(0) || changes(local.varying_kappa) ||
         std::ranges::any_of(local.wall_values, changes) || std::ranges::any_of(field.wall_fluxes, given) ||
         (field.conserved && std::ranges::any_of(field.wall_values, given));
}

// A step uses one to three cells of the halo. In three dimensions, a deeper one costs more work than it saves messages.
Subdomain subdomain_for_stencils(const Problem& problem, Ranks* ranks) {
  const Grid& grid = problem.grid;
  return {grid, Partition(grid, problem.blocks, cuts_allowed(problem)), grid.dimensions == 3 ? 4 : 8, ranks};
}

}  // namespace

Differences::Differences(const Problem& problem, Precision precision, Ranks* ranks)
    : plan(subdomain_for_stencils(problem, ranks), problem.seed) {
  Leaves leaves{.position = {},
                .time = plan.time(),
                .step = plan.step(),
                .fields = {},
                .stored = [&](const InputField& input) { return plan.constant(input, problem.grid); },
                .stored_on_side = [&](const InputField& input,
                                      int side) { return plan.constant(input, side_grid(problem.grid, side)); }};
  for (const Field& field : problem.fields) leaves.fields.push_back(plan.state(field.initial));
  if (problem.mask) mask = plan.states();
  const Expr domain = problem.mask ? leaves.stored(*problem.mask) : 1;
  leaves.position = {plan.coordinate(0), plan.coordinate(1), plan.coordinate(2)};
  terms = local_terms(problem, plan.graph(), leaves);

  energy = terms.energy;
  sensitivity = magnitude(terms.energy);
  lowers_energy = !energy.term().by_dial;
  for (std::size_t index = 0; const LocalField& local : terms.fields) {
    FieldStencils stencils(problem, index, *this, domain, precision);
    next.push_back(stencils.next());
    const Expr change = stencils.change(/*rounded=*/false);
    changes.push_back(magnitude(change));
    roundings.push_back(magnitude(next.back() - local.value - change));
    energy += stencils.linear_energy();
    sensitivity += magnitude(local.value * local.slope) + magnitude(stencils.linear_energy());
    lowers_energy &= !is_fed(problem.fields[index++], local);
  }
}

}  // namespace sim::phase_field
