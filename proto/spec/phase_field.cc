#include "proto/spec/phase_field.h"

#include <algorithm>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "proto/spec/boundaries.h"
#include "proto/spec/output.h"
#include "proto/spec/sections.h"

namespace sim::spec {
namespace {

using formula::Formula;
using phase_field::Field;

constexpr std::size_t kMaxFieldName = 64;
constexpr int kMostCellsAlongAnAxis = 1'000'000'000;
constexpr const char* kUseDifferences = "set phase_field.discretization to FINITE_DIFFERENCE";

formula::Names field_names(const v1::Problem& problem) {
  const int count = problem.phase_field().field_size();
  if (count == 0) refuse(R"(phase_field: add a field, such as field {{ name: "c" initial {{ constant: 0 }} }})");
  if (count > phase_field::kMaxFields)
    refuse("phase_field: {} fields are more than the limit of {}", count, phase_field::kMaxFields);
  formula::Names names;
  for (const v1::PhaseField::Field& field : problem.phase_field().field()) {
    within("phase_field.field.name", [&] {
      const std::string& name = field.name();
      formula::check_name(name);
      if (name.size() > kMaxFieldName)
        refuse("{} is longer than the limit of {} characters", quote(name), kMaxFieldName);
      if (problem.parameters().contains(name)) refuse("{} is also a parameter", quote(name));
      if (!names.insert(name).second) refuse("two fields are called {}", quote(name));
    });
  }
  return names;
}

class ModelReader {
 public:
  explicit ModelReader(const v1::Problem& problem)
      : given_(problem.phase_field()),
        time_(problem.time()),
        fields_(field_names(problem)),
        inputs_(problem, read_grid(problem.grid())) {
    model_.grid = read_grid(problem.grid());
    model_.seed = problem.seed();
    model_.by_differences = given_.discretization() == v1::PhaseField::FINITE_DIFFERENCE;
    for (const auto& entry : problem.parameters()) model_.parameters[entry.first] = entry.second;
  }

  phase_field::Problem read() {
    const std::string energy = "phase_field.free_energy";
    model_.free_energy = {
        energy, energy,
        given_.free_energy().empty() ? Formula::constant(0) : inputs_.parse(given_.free_energy(), energy, fields_),
        model_.seed};
    note_forcing(model_.free_energy);
    if (model_.by_differences && time_.has_tolerance())
      refuse("time.tolerance: finite differences take fixed steps; leave it out, or use SPECTRAL");
    for (const v1::PhaseField::Field& field : given_.field()) model_.fields.push_back(read_field(field));
    model_.by_differences ? read_mask() : read_spectral_method();
    model_.time = read_schedule(time_, driven_);
    return std::move(model_);
  }

 private:
  void read_mask() {
    if (const int longest = std::ranges::max(model_.grid.cells); longest > kMostCellsAlongAnAxis)
      refuse("grid.cells: {} are more than the limit of {} a side", longest, kMostCellsAlongAnAxis);
    if (given_.has_mask()) model_.mask = inputs_.steady(given_.mask(), "phase_field.mask");
  }

  void read_spectral_method() {
    if (given_.has_mask()) refuse("phase_field.mask: the spectral method has none; {}", kUseDifferences);
    if (given_.scheme() == v1::PhaseField::ETDRK2) model_.scheme = phase_field::Scheme::kEtdrk2;
    if (given_.scheme() == v1::PhaseField::ETDRK4) model_.scheme = phase_field::Scheme::kEtdrk4;
    if (given_.dealiasing() == v1::PhaseField::TWO_THIRDS) model_.dealias_above = 2.0 / 3;
    if (given_.dealiasing() == v1::PhaseField::ONE_HALF) model_.dealias_above = 0.5;
  }

  Field read_field(const v1::PhaseField::Field& given) {
    Field field;
    field.name = given.name();
    field.path = "phase_field.field." + given.name();
    field.conserved = given.conserved();
    field.initial = inputs_.initial(given.initial(), field.path + ".initial");
    field.mobility = coefficient(or_constant(given.has_mobility(), given.mobility(), 1), field.path + ".mobility");
    field.source = coefficient(or_constant(given.has_source(), given.source(), 0), field.path + ".source");
    field.noise = coefficient(or_constant(given.has_noise(), given.noise(), 0), field.path + ".noise");
    if (time_.has_tolerance() && !field.noise.is_zero()) refuse_chance(field.noise);
    field.linear_term = read_linear_term(given, field);
    if (given.stabilization() < 0) refuse("{}.stabilization: {} is negative", field.path, given.stabilization());
    if (!model_.by_differences) field.stabilization = given.stabilization();
    model_.by_differences ? read_any_walls(given, field) : read_spectral_walls(given, field);
    return field;
  }

  // A constant becomes a parameter, so that a sweep over it compiles nothing. What is zero is left out of the code.
  InputField coefficient(const v1::InputField& given, const std::string& path, const InputReader* reader = nullptr) {
    InputField input = (reader != nullptr ? *reader : inputs_).changing(given, path, fields_);
    note_forcing(input);
    if (const std::optional<double> value = constant_value(input, model_.parameters); value == 0) {
      input.source = Formula::constant(0);
    } else if (given.has_constant()) {
      model_.parameters[path] = given.constant();
      input.source = Formula::named(path);
    }
    return input;
  }

  InputField read_linear_term(const v1::PhaseField::Field& given, Field& field) {
    const std::string& path = field.path;
    const std::string name = path + ".linear_term";
    const Formula k2 = Formula::named(phase_field::kSquaredWavenumber);
    if (given.linear_term().empty()) {
      const InputField kappa = coefficient(or_constant(given.has_kappa(), given.kappa(), 0), path + ".kappa");
      if (!constant_value(kappa, model_.parameters)) {
        if (!model_.by_differences) {
          refuse(
              "{}: the spectral method needs it uniform and steady, so give a constant or a formula of parameters, "
              "or {}",
              kappa.label, kUseDifferences);
        }
        field.varying_kappa = free_of_fields(kappa);
        return {name, kappa.label, Formula::constant(0)};
      }
      return {name, kappa.label,
              replace(replace(formula::parse("a*b", {"a", "b"}), "b", k2), "a", std::get<Formula>(kappa.source))};
    }
    if (given.has_kappa()) refuse(R"({}: give kappa or linear_term, not both; kappa K is the term "K*k2")", path);
    if (model_.parameters.contains("k2"))
      refuse("{}: k2 is the squared wavenumber here, so rename the parameter k2", name);
    formula::Names names = {"k2"};
    for (const auto& [parameter, value] : model_.parameters) {
      if (!parameter.starts_with("phase_field.")) names.insert(parameter);
    }
    const Formula term = within(name, [&] { return formula::parse(given.linear_term(), names); });
    if (term.random()) refuse("{}: may depend only on k2 and parameters", name);
    return {name, name, replace(term, "k2", k2)};
  }

  [[nodiscard]] InputField free_of_fields(InputField input) const {
    const auto* tree = std::get_if<Formula>(&input.source);
    const auto used = [&](const std::string& name) { return tree->uses(name); };
    if (tree != nullptr && (tree->random() || std::ranges::any_of(fields_, used)))
      refuse("{}: may depend only on x, y, z, t and parameters", input.label);
    return input;
  }

  void read_any_walls(const v1::PhaseField::Field& given, Field& field) {
    const std::string path = field.path + ".boundary";
    for (const auto& [side, boundary] : read_boundaries(given.boundary(), model_.grid, path)) {
      const std::string name = fmt::format("{}.{}", path, kSideNames.at(side));
      const InputReader on_side = inputs_.on_side(side);
      if (boundary->has_value()) {
        field.wall_values.at(side) = free_of_fields(coefficient(boundary->value(), name + ".value", &on_side));
      } else if (InputField flux = coefficient(boundary->flux(), name + ".flux", &on_side); !flux.is_zero()) {
        field.wall_fluxes.at(side) = free_of_fields(std::move(flux));
      }
    }
  }

  void read_spectral_walls(const v1::PhaseField::Field& given, Field& field) {
    const std::string path = field.path + ".boundary";
    for (const SideCondition& condition : read_boundaries(given.boundary(), model_.grid, path)) {
      const std::string side = fmt::format("{}.{}", path, kSideNames.at(condition.side));
      if (condition.given->has_value()) {
        field.wall_values.at(condition.side) = wall_value(condition.given->value(), side + ".value");
      } else if (!wall_value(condition.given->flux(), side + ".flux").is_zero()) {
        refuse("{}.flux: the spectral method has no other flux than 0; use a source beside the wall, or {}", side,
               kUseDifferences);
      }
    }
    field.basis = fft::basis_of(model_.grid);
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const bool low = field.wall_values.at(2 * axis).has_value();
      if (low != field.wall_values.at(2 * axis + 1).has_value()) {
        refuse(
            "{0}: the spectral method needs a value on both {1}_low and {1}_high, or on neither; for no flux on one, "
            "mirror the problem about that side, or {2}",
            path, "xyz"[axis], kUseDifferences);
      }
      if (low) field.basis.at(axis) = fft::Wave::kSine;
    }
  }

  InputField wall_value(const v1::InputField& given, const std::string& path) {
    if (given.has_array() || given.has_file() || given.has_result()) refuse("{}: give a constant or a formula", path);
    InputField input = coefficient(given, path);
    const Formula& tree = std::get<Formula>(input.source);
    const auto used = [&](const std::string& name) { return tree.uses(name); };
    if (used("t") || tree.random() || std::ranges::any_of(fields_, used)) {
      refuse("{}: may depend only on x, y, z and parameters", path);
    }
    return input;
  }

  void note_forcing(const InputField& input) {
    const auto* tree = std::get_if<Formula>(&input.source);
    if (tree == nullptr) return;
    if (time_.has_tolerance() && tree->random()) refuse_chance(input);
    driven_ |= tree->uses("t");
  }

  [[noreturn]] static void refuse_chance(const InputField& input) {
    refuse("{}: random forcing needs fixed steps, as it has no error to estimate; remove time.tolerance", input.label);
  }

  const v1::PhaseField& given_;
  const v1::Time& time_;
  formula::Names fields_;
  InputReader inputs_;
  phase_field::Problem model_;
  bool driven_ = false;
};

}  // namespace

Spec interpret_phase_field(const v1::Problem& problem) {
  phase_field::Problem model = ModelReader(problem).read();
  check_equations(model);
  OutputPlan output = read_output(problem.output(), model.time);
  return {std::move(model), read_precision(problem.precision(), Precision::kFloat64), std::move(output)};
}

}  // namespace sim::spec
