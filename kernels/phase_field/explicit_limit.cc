#include "kernels/phase_field/explicit_limit.h"

#include <cmath>
#include <numbers>

#include "kernels/core/fail.h"
#include "kernels/phase_field/host_cells.h"
#include "kernels/phase_field/polynomial.h"
#include "kernels/pointwise/calculus.h"

namespace sim::phase_field {
namespace {

// On the part of the rate that depends on the fields: curved interfaces push them past the wells of the free energy.
constexpr double kMargin = 1.25;

constexpr int kSampleRuns = 32;
constexpr int kCellsARun = 8;
constexpr int kValuesTried = 32;

Expr larger(Expr a, Expr b) { return apply(pointwise::Operation::kMax, a, b); }

double highest_squared_wavenumber(const Field& field, const Grid& grid) {
  double sum = 0;
  for (int axis = 0; axis < grid.dimensions; ++axis) {
    if (grid.cells.at(axis) > 1 || field.has_value_on(axis)) sum += 4 / std::pow(grid.spacing.at(axis), 2);
  }
  return sum;
}

Expr decay_rate(const Problem& problem, pointwise::Graph& graph, const LocalTerms& terms, std::size_t index,
                double margin) {
  const Field& field = problem.fields[index];
  const LocalField& local = terms.fields[index];
  const auto slope_of = [&](Expr term) {
    const Expr slope = derivative(term, local.value);
    const Expr finite = choose(is_finite(slope), slope, 0);
    return depends_on(slope, terms.values()) ? larger(finite, margin * finite) : finite;
  };
  const Expr curvature = slope_of(local.slope);
  const Expr sink = slope_of(-local.source);
  const Polynomial linear = linear_polynomial(field, local, problem, graph);
  const Expr highest = graph.argument(field.path + ".highest k^2", highest_squared_wavenumber(field, problem.grid));
  Expr fastest = sink;
  for (const double share : linear.size() > 2 ? std::vector{0.0, 0.25, 0.5, 0.75, 1.0} : std::vector{1.0}) {
    const Expr k2 = share * highest;
    const Expr rate = local.mobility * ((field.conserved ? k2 : 1) * (curvature + value_of(linear, k2))) + sink;
    fastest = share == 0 || linear.size() <= 2 ? rate : larger(fastest, rate);
  }
  return fastest;
}

// Moves one field through its likely values in some of the cells, with all else as it starts.
class Scout {
 public:
  Scout(const Problem& problem, const ArrayOpener& open_array)
      : problem_(problem), cells_(problem, open_array, count_) {
    const int run = std::min(count_, kCellsARun);
    for (int place = 0; place < count_; place += run) {
      const double share = std::fmod(0.5 + place * std::numbers::phi / run, 1);
      const auto room = static_cast<double>(problem.grid.cell_count() - run + 1);
      cells_.read(static_cast<std::int64_t>(share * room), run, place);
    }
  }

  double fastest_decay(std::size_t index, Summary range) {
    const LocalField& local = cells_.terms().fields[index];
    const std::vector<double> start = cells_.field(index);
    for (std::size_t side = 0; side < kSideNames.size(); ++side) {
      if (problem_.fields[index].wall_values.at(side))
        widen(range, function_of(index, local.wall_values.at(side))(start));
    }
    const double scale = range.largest_magnitude() > 0 ? range.largest_magnitude() : 1;
    for (const double direction : {-1.0, 1.0}) widen(range, ends_of_walks(index, start, direction * scale));

    const Function decay = function_of(index, decay_rate(problem_, cells_.graph(), cells_.terms(), index, kMargin));
    Summary rates = Summary::of(0, 0);
    for (int step = 0; step <= kValuesTried; ++step)
      widen(rates, decay(std::vector(count_, std::lerp(range.min, range.max, 1.0 * step / kValuesTried))));
    cells_.field(index) = start;
    return rates.max;
  }

 private:
  using Values = std::vector<double>;
  using Function = std::function<Values(const Values&)>;

  Function function_of(std::size_t index, Expr value) {
    return [this, index, evaluation = cells_.prepare({&value, 1})](const Values& field) {
      std::ranges::copy(field, cells_.field(index).begin());
      evaluation.run(count_, 0);
      return evaluation.values->front();
    };
  }

  void widen(Summary& range, const Values& values) const {
    for (int place = 0; place < count_; ++place) {
      if (cells_.is_inside(place) && std::isfinite(values[place])) range.merge(Summary::of(values[place], 0));
    }
  }

  // A field that is not conserved goes until its local rate is 0. A conserved one, where it is unstable, parts into
  // phases with the potential that it starts at.
  Function drive_of(std::size_t index, const Values& start) {
    const Field& field = problem_.fields[index];
    const LocalField& local = cells_.terms().fields[index];
    const Expr potential =
        local.slope + linear_polynomial(field, local, problem_, cells_.graph()).front() * local.value;
    if (!field.conserved) return function_of(index, local.source - local.mobility * potential);
    return [of = function_of(index, potential), level = function_of(index, potential)(start)](const Values& values) {
      Values drive = of(values);
      std::ranges::transform(level, drive, drive.begin(), std::minus());
      return drive;
    };
  }

  // Where each cell's drive stops pushing it in the direction of `scale`; NaN if it never does.
  Values ends_of_walks(std::size_t index, const Values& start, double scale) {
    constexpr int kTurns = 100;
    constexpr double kFirstStride = 1e-4;
    constexpr double kFurthest = 1e6;
    const Function drive = drive_of(index, start);
    Values pushed = start;
    Values stopped(count_, NAN);
    Values trial(count_);
    for (int turn = 0; turn < kTurns; ++turn) {
      const double stride = scale * std::min(kFirstStride * std::pow(1.4, turn), kFurthest);
      for (int place = 0; place < count_; ++place)
        trial[place] = std::isnan(stopped[place]) ? start[place] + stride : (pushed[place] + stopped[place]) / 2;
      const Values drives = drive(trial);
      for (int place = 0; place < count_; ++place) (drives[place] * scale > 0 ? pushed : stopped)[place] = trial[place];
    }
    // One that ran into the end of a formula's domain has found no well.
    const Values beyond = drive(stopped);
    for (int place = 0; place < count_; ++place) {
      if (!std::isfinite(beyond[place]) || std::isnan(stopped[place])) pushed[place] = NAN;
    }
    return pushed;
  }

  const Problem& problem_;
  int count_ =
      problem_.grid.cell_count() < kCellsARun ? static_cast<int>(problem_.grid.cell_count()) : kSampleRuns * kCellsARun;
  HostCells<double> cells_;
};

}  // namespace

std::vector<Expr> decay_rates(const Problem& problem, pointwise::Graph& graph, const LocalTerms& terms) {
  std::vector<Expr> rates(problem.fields.size());
  for (std::size_t index = 0; index < rates.size(); ++index) rates[index] = decay_rate(problem, graph, terms, index, 1);
  return rates;
}

void check_explicit_step(const Problem& problem, pointwise::Graph& graph, const LocalTerms& terms,
                         const Summariser& summarise_start, const ArrayOpener& open_array) {
  const std::vector<Summary> values = summarise_start(terms.values());
  const std::vector<Summary> rates = summarise_start(decay_rates(problem, graph, terms));
  Scout scout(problem, open_array);
  std::pair<double, std::size_t> fastest{0, 0};
  for (std::size_t index = 0; index < values.size(); ++index) {
    if (!rates[index].finite())
      refuse("{}: its coefficients and the grid give rates that overflow", problem.fields[index].path);
    fastest = std::max({fastest, {rates[index].max, index}, {scout.fastest_decay(index, values[index]), index}});
  }
  expect_stable(std::get<FixedSteps>(problem.time), 2 / fastest.first,
                fmt::format("the finite differences of {}", problem.fields[fastest.second].name));
}

}  // namespace sim::phase_field
