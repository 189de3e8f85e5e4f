#pragma once

// The part of the equations that lives in each cell: the user's formulas, and their derivatives.

#include <array>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "kernels/phase_field/problem.h"
#include "kernels/pointwise/graph.h"

namespace sim::phase_field {

using pointwise::Expr;

/// What the names in formulas stand for.
struct Leaves {
  std::array<Expr, 3> position;
  Expr time;
  Expr step;  ///< for random numbers
  std::vector<Expr> fields;
  std::function<Expr(const InputField&)> stored;  ///< an input that is an array
  std::function<Expr(const InputField&, int side)> stored_on_side{};
};

struct LocalField {
  Expr value;  ///< u
  Expr slope;  ///< df/du
  Expr mobility;
  Expr source;
  Expr noise;
  std::array<Expr, 6> wall_values;  ///< by side, where they are fixed
  std::array<Expr, 6> wall_slopes;  ///< df/du there, if the field is conserved
  std::array<Expr, 6> wall_fluxes;
  Expr varying_kappa;
};

struct LocalTerms {
  Expr energy;  ///< f
  std::vector<LocalField> fields;

  [[nodiscard]] std::vector<Expr> values() const;
};

LocalTerms local_terms(const Problem& problem, pointwise::Graph& graph, const Leaves& leaves);

/// L, for this expression of k^2.
Expr linear_term(const Field& field, const Problem& problem, pointwise::Graph& graph, Expr squared_wavenumber);

/// Something that must be finite in every cell at the start.
struct Condition {
  std::string label;
  Expr value;
  bool nonnegative = false;

  /// Refuses the problem unless the summary of the value meets it.
  void expect_met(const Summary& summary, const Grid& grid) const;
};

std::vector<Condition> conditions_on(const LocalTerms& terms, const Problem& problem);

/// Refuses a value that is the same everywhere and fails its condition.
void check_constants(std::span<const Condition> conditions, const Grid& grid);

/// Summarises each value over the cells that are inside any mask.
using Summariser = std::function<std::vector<Summary>(std::span<const Expr>)>;

/// Refuses a start that fails one of those conditions, or has no cell inside the mask.
void check_conditions(const Problem& problem, const LocalTerms& terms, const Summariser& summarise_start);

[[noreturn]] void refuse_negative_mobility(const Field& field, double least, Instant when);

}  // namespace sim::phase_field
