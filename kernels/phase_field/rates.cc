#include "kernels/phase_field/rates.h"

#include <cmath>

#include "kernels/formula/program.h"
#include "kernels/phase_field/linear_term.h"
#include "kernels/pointwise/calculus.h"

namespace sim::phase_field {
namespace {

using spectral::Differentiate;
using spectral::Forward;
using spectral::Inverse;

// An evaluation is `before`, one pass over the cells for all fields, its transforms, and `after`.
struct Evaluation {
  Routine before;
  Assign cells{Space::kCells, {}};
  Routine transforms;
  Routine after;
  Assign measure{Space::kCells, {}};
  std::optional<std::array<Array, 2>> spare;  // for fluxes, one at a time
};

// Products take large and small factors in turn, so that SI units stay within the range of float32.
class RateBuilder {
 public:
  RateBuilder(const Problem& problem, Plan& plan, const Clock& clock, const Unknown& unknown, Evaluation& evaluation,
              Routine& start)
      : plan_(plan),
        clock_(clock),
        u_(unknown),
        field_(*unknown.field),
        evaluation_(evaluation),
        start_(start),
        // Rounding that the values do not show is never corrected, and so would grow wherever the linear term lets it.
        needs_symmetry_(fastest_growth(field_, problem) > 0) {}

  Rate build() {
    const Expr mobility = u_.local.mobility;
    const Expr order = field_.conserved ? u_.k2 : 1;
    const Expr stabilization =
        field_.stabilization == 0 ? 0 : plan_.argument(field_.path + ".stabilization", field_.stabilization);
    if (mobility.term().constant()) {
      rate_.decay = mobility * order * u_.linear;
      rate_.added = mobility * order * stabilization;
    } else {
      // Half the stiffness is enough for stability. Half the mobility would leave the shortest waves undamped.
      const Splitting& bounds = split();
      const Expr stiffness = positive_part(bounds.greatest_stiffness) / 2;
      rate_.added = order * (bounds.greatest_mobility * (positive_part(u_.linear) + stabilization) + stiffness);
      rate_.excess =
          order * ((bounds.greatest_mobility - bounds.least_mobility) * positive_part(u_.linear) + stiffness);
    }
    field_.conserved ? add_diffusion() : add_relaxation();
    return rate_;
  }

 private:
  const Splitting& split() {
    const Expr stiffness = u_.local.mobility * derivative(u_.local.slope, u_.value());
    rate_.splitting = {plan_.new_array(),
                       u_.modes,
                       plan_.new_dial(),
                       plan_.new_dial(),
                       plan_.new_dial(),
                       plan_.new_dial(),
                       {plan_.new_dial(), plan_.new_dial(), clock_.step}};
    evaluation_.measure.stores.emplace_back(rate_.splitting->mobility, u_.local.mobility);
    evaluation_.measure.stores.emplace_back(rate_.splitting->stiffness, choose(is_finite(stiffness), stiffness, 0));
    return *rate_.splitting;
  }

  // -M mu + source + noise.
  void add_relaxation() {
    Expr potential = local_potential();
    if (rate_.splitting && !u_.linear.is(0)) {
      const Array linear_part = rate_.splitting->mobility;  // which has been measured by now
      append(evaluation_.before, {Assign{Space::kModes, {{u_.modes, plan_.coefficient(u_.linear) * u_.state}}},
                                  Inverse{field_.basis, u_.modes, linear_part}});
      potential += linear_part;
    }
    transform(-u_.local.mobility * potential + u_.local.source + noise_strength() * white_noise(0), u_.values,
              u_.modes);
    add_part(plan_.normalisation(), u_.modes);
  }

  // div(M grad mu + noise) + source.
  void add_diffusion() {
    // With fixed values, mu is fixed on the walls too, and so has its own lift.
    std::array<Expr, 6> on_walls;
    for (std::size_t side = 0; side < on_walls.size(); ++side) {
      on_walls.at(side) = u_.local.wall_slopes.at(side) + u_.linear_at_0 * u_.local.wall_values.at(side);
    }
    const Lift lift(plan_, field_.basis, on_walls, {u_.state, u_.modes}, start_);
    transform(local_potential() - lift.value(), u_.values, u_.modes);
    if (!u_.local.source.is(0)) add_part(plan_.normalisation(), transform(u_.local.source));

    if (!rate_.splitting) add_part(-u_.local.mobility * u_.k2 * plan_.normalisation(), u_.modes);
    if (rate_.splitting || noise_strength().term().by_cell) {
      add_fluxes(lift);
    } else if (!noise_strength().is(0)) {
      // The divergence of a uniform white flux has just these statistics, and this takes one transform.
      add_part(plan_.normalisation() * square_root(u_.k2), transform(noise_strength() * white_noise(0)));
    }
  }

  void add_fluxes(const Lift& potential_lift) {
    if (!evaluation_.spare) evaluation_.spare = {plan_.new_array(), plan_.new_array()};
    const auto [flux_modes, flux] = *evaluation_.spare;
    const Array divergence = plan_.new_array();
    const Expr strength = noise_strength().is(0) ? Expr(0) : keep(noise_strength(), plan_.new_array());
    Routine& after = evaluation_.after;
    if (rate_.splitting) add_potential_modes(*rate_.splitting);
    for (int axis = 0; axis < plan_.grid().dimensions; ++axis) {
      const fft::Basis basis = fft::after_derivative(field_.basis, axis);
      Expr total = strength * white_noise(axis);
      if (rate_.splitting) {
        append(after, {Differentiate{field_.basis, axis, u_.modes, flux_modes}, Inverse{basis, flux_modes, flux}});
        total += rate_.splitting->mobility * (flux + potential_lift.derivative(axis, start_));
      }
      append(after, {Assign{Space::kCells, {{flux, total}}}, Forward{basis, flux, flux_modes},
                     Differentiate{basis, axis, flux_modes, axis == 0 ? divergence : flux}});
      if (axis > 0) after.emplace_back(Assign{Space::kModes, {{divergence, divergence + flux}}});
    }
    add_part(plan_.normalisation(), divergence);
  }

  // Makes `modes` the whole of mu.
  void add_potential_modes(const Splitting& splitting) {
    keep(u_.local.mobility, splitting.mobility);
    const Expr potential =
        plan_.coefficient(u_.kept * plan_.normalisation()) * u_.modes + plan_.coefficient(u_.linear) * u_.state;
    evaluation_.after.emplace_back(Assign{Space::kModes, {{u_.modes, potential}}});
    // First derivatives miss the wave that changes sign from cell to cell. It relaxes at the least mobility.
    const Expr missed = plan_.sum_over_axes("missed k^2", field_.basis, [](const fft::Modes& modes, auto... mode) {
      return modes.odd_wavenumber(mode...) == 0 ? std::pow(modes.wavenumber(mode...), 2) : 0;
    });
    add_part(-positive_part(splitting.least_mobility) * missed, u_.modes);
  }

  [[nodiscard]] Expr local_potential() const { return u_.local.slope + u_.linear_at_0 * u_.lift.value(); }

  // By the fluctuation-dissipation theorem, for a forcing that is held for one step.
  [[nodiscard]] Expr noise_strength() const {
    const Expr per_volume = plan_.argument("2 / cell volume", 2 / plan_.grid().cell_volume());
    if (u_.local.noise.is(0)) return 0;
    return square_root(positive_part(per_volume / clock_.length * u_.local.noise * u_.local.mobility));
  }

  // Its place is negative, so that it is apart from any call in the formula of kT.
  [[nodiscard]] Expr white_noise(int axis) const {
    return plan_.graph().random(pointwise::Term::Kind::kNormal, formula::stream_of(field_.noise.name, -1 - axis),
                                clock_.step);
  }

  Array keep(Expr value, Array cells) {
    evaluation_.cells.stores.emplace_back(cells, value);
    return cells;
  }

  Array transform(Expr value, Array cells, Array modes) {
    evaluation_.transforms.emplace_back(Forward{field_.basis, keep(value, cells), modes});
    return modes;
  }

  Array transform(Expr value) {
    const Array cells = plan_.new_array();
    return transform(value, cells, plan_.new_array());
  }

  void add_part(Expr factor, Array modes) {
    if (needs_symmetry_) evaluation_.after.emplace_back(spectral::MakeHermitian{modes});
    rate_.parts.push_back({u_.kept * factor, modes});
  }

  Plan& plan_;
  const Clock& clock_;
  const Unknown& u_;
  const Field& field_;
  Evaluation& evaluation_;
  Routine& start_;
  bool needs_symmetry_;
  Rate rate_;
};

}  // namespace

Rates::Rates(const Problem& problem, Plan& plan, const Clock& clock, const std::vector<Unknown>& unknowns,
             Routine& start) {
  Evaluation evaluation;
  for (const Unknown& unknown : unknowns)
    of_field.push_back(RateBuilder(problem, plan, clock, unknown, evaluation, start).build());
  if (!evaluation.measure.stores.empty()) measure = {evaluation.measure};
  for (const Rate& rate : of_field) {
    if (const std::optional<Splitting>& split = rate.splitting) {
      append(measure,
             {spectral::Extremes{split->mobility, split->least_mobility, split->greatest_mobility, split->negative},
              spectral::Extremes{split->stiffness, split->least_stiffness, split->greatest_stiffness}});
    }
  }
  evaluate = evaluation.before;
  evaluate.emplace_back(evaluation.cells);
  append(evaluate, evaluation.transforms);
  append(evaluate, evaluation.after);
}

}  // namespace sim::phase_field
