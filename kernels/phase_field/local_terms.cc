#include "kernels/phase_field/local_terms.h"

#include <algorithm>

#include "kernels/core/fail.h"
#include "kernels/formula/program.h"
#include "kernels/pointwise/calculus.h"

namespace sim::phase_field {
namespace {

using pointwise::Term;

class Translator {
 public:
  Translator(const Problem& problem, pointwise::Graph& graph, const Leaves& leaves)
      : problem_(problem), graph_(graph), leaves_(leaves) {
    names_ = {{"x", leaves.position[0]}, {"y", leaves.position[1]}, {"z", leaves.position[2]}, {"t", leaves.time}};
    for (std::size_t i = 0; i < leaves.fields.size(); ++i) names_[problem.fields[i].name] = leaves.fields[i];
  }

  void define(const std::string& name, Expr value) { names_[name] = value; }

  Expr operator()(const InputField& input) const {
    const auto* tree = std::get_if<formula::Formula>(&input.source);
    if (tree == nullptr) return leaves_.stored(input);
    return pointwise::translate(*tree, [&](const formula::Node& leaf) {
      if (leaf.random()) {
        const bool uniform = leaf.kind == formula::Node::Kind::kUniform;
        return graph_.random(uniform ? Term::Kind::kUniform : Term::Kind::kNormal,
                             formula::stream_of(input.name, leaf.place), leaves_.step);
      }
      const auto known = names_.find(leaf.name);
      return known != names_.end() ? known->second : graph_.argument(leaf.name, problem_.parameters.at(leaf.name));
    });
  }

 private:
  const Problem& problem_;
  pointwise::Graph& graph_;
  const Leaves& leaves_;
  std::map<std::string, Expr> names_;
};

void add_wall(int side, const Problem& problem, pointwise::Graph& graph, const Leaves& leaves, LocalTerms& terms) {
  const int axis = side / 2;
  const Grid& grid = problem.grid;
  const Expr place =
      graph.argument(std::string("side ") + kSideNames.at(side), grid.origin.at(axis) + side % 2 * grid.length(axis));
  Leaves wall_leaves = leaves;
  wall_leaves.stored = [&](const InputField& input) { return leaves.stored_on_side(input, side); };
  Translator on_wall(problem, graph, wall_leaves);
  on_wall.define({"xyz"[axis]}, place);

  std::vector<std::pair<Expr, Expr>> known = {{leaves.position.at(axis), place}};
  for (std::size_t i = 0; i < problem.fields.size(); ++i) {
    if (const std::optional<InputField>& value = problem.fields[i].wall_values.at(side)) {
      known.emplace_back(leaves.fields[i], terms.fields[i].wall_values.at(side) = on_wall(*value));
    }
    if (const std::optional<InputField>& flux = problem.fields[i].wall_fluxes.at(side))
      terms.fields[i].wall_fluxes.at(side) = on_wall(*flux);
  }
  for (std::size_t i = 0; i < problem.fields.size(); ++i) {
    const Field& field = problem.fields[i];
    if (!field.conserved || !field.wall_values.at(side)) continue;
    const Expr slope = terms.fields[i].wall_slopes.at(side) = substitute(terms.fields[i].slope, known);
    if (!problem.by_differences && (slope.term().by_dial || depends_on(slope, leaves.fields))) {
      refuse(
          "{0}.boundary: a conserved field with a value on {1} needs a steady potential there, but the derivative of "
          "free_energy by {2} depends on t, or on a field that has no value on {1}",
          field.path, kSideNames.at(side), field.name);
    }
  }
}

}  // namespace

std::vector<Expr> LocalTerms::values() const {
  std::vector<Expr> all(fields.size());
  std::ranges::transform(fields, all.begin(), &LocalField::value);
  return all;
}

LocalTerms local_terms(const Problem& problem, pointwise::Graph& graph, const Leaves& leaves) {
  const Translator translate(problem, graph, leaves);
  LocalTerms terms{translate(problem.free_energy), {}};
  for (std::size_t i = 0; i < problem.fields.size(); ++i) {
    const Field& field = problem.fields[i];
    LocalField& local = terms.fields.emplace_back();
    local.value = leaves.fields[i];
    local.slope = derivative(terms.energy, local.value);
    local.mobility = translate(field.mobility);
    local.source = translate(field.source);
    local.noise = translate(field.noise);
    if (field.varying_kappa) local.varying_kappa = translate(*field.varying_kappa);
  }
  for (int side = 0; side < 2 * problem.grid.dimensions; ++side) add_wall(side, problem, graph, leaves, terms);
  return terms;
}

Expr linear_term(const Field& field, const Problem& problem, pointwise::Graph& graph, Expr squared_wavenumber) {
  const Leaves none;
  Translator translate(problem, graph, none);
  translate.define(kSquaredWavenumber, squared_wavenumber);
  return translate(field.linear_term);
}

void Condition::expect_met(const Summary& summary, const Grid& grid) const {
  if (!summary.finite()) {
    const std::string place = value.term().constant() ? "" : " at the start, " + locate(grid, summary.first_non_finite);
    refuse("{}: NaN or infinity{}; every value must be finite", label, place);
  }
  if (nonnegative && summary.goes_negative()) {
    refuse("{}: may not be negative, but {} {:g}", label, value.term().constant() ? "is" : "at the start it falls to",
           summary.min);
  }
}

std::vector<Condition> conditions_on(const LocalTerms& terms, const Problem& problem) {
  std::vector<Condition> all = {{problem.free_energy.label, terms.energy}};
  for (std::size_t i = 0; i < problem.fields.size(); ++i) {
    const Field& field = problem.fields[i];
    const LocalField& local = terms.fields[i];
    const std::string slope = fmt::format("the derivative of {} by {}", problem.free_energy.label, field.name);
    all.insert(all.end(), {{slope, local.slope},
                           {field.mobility.label, local.mobility, true},
                           {field.source.label, local.source},
                           {field.noise.label, local.noise, true}});
    if (field.varying_kappa) all.push_back({field.varying_kappa->label, local.varying_kappa, true});
    for (std::size_t side = 0; side < kSideNames.size(); ++side) {
      if (const std::optional<InputField>& flux = field.wall_fluxes.at(side))
        all.push_back({flux->label, local.wall_fluxes.at(side)});
      if (const std::optional<InputField>& value = field.wall_values.at(side)) {
        all.insert(all.end(), {{value->label, local.wall_values.at(side)},
                               {slope + " on " + kSideNames.at(side), local.wall_slopes.at(side)}});
      }
    }
  }
  return all;
}

void check_constants(std::span<const Condition> conditions, const Grid& grid) {
  for (const Condition& condition : conditions) {
    if (const Term term = condition.value.term(); term.constant())
      condition.expect_met(Summary::of(term.value, 0), grid);
  }
}

void check_conditions(const Problem& problem, const LocalTerms& terms, const Summariser& summarise_start) {
  std::vector<Condition> conditions = conditions_on(terms, problem);
  check_constants(conditions, problem.grid);
  std::erase_if(conditions, [](const Condition& condition) { return condition.value.term().constant(); });
  std::vector<Expr> values(conditions.size());
  std::ranges::transform(conditions, values.begin(), &Condition::value);
  values.push_back(terms.fields.front().value);
  const std::vector<Summary> summaries = summarise_start(values);
  if (problem.mask && summaries.back().min > summaries.back().max)
    refuse("{}: no cell is inside it; it must be positive in the domain", problem.mask->label);
  for (std::size_t i = 0; i < conditions.size(); ++i) conditions[i].expect_met(summaries[i], problem.grid);
}

void refuse_negative_mobility(const Field& field, double least, Instant when) {
  refuse(
      "{}: may not be negative, but falls to {:g} at step {}, time {:g}; if that is an overshoot of the fields, "
      "write max(0, ...) around it or shorten time.step",
      field.mobility.label, least, when.step, when.time);
}

}  // namespace sim::phase_field
