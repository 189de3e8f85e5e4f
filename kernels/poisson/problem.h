#pragma once

// div(a grad phi) - c phi = source, solved as A phi = b with the A of elliptic/medium.h. b is what the walls feed in,
// minus the source.

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kernels/device/target.h"
#include "kernels/elliptic/settings.h"
#include "kernels/solver/input_field.h"
#include "kernels/solver/solver.h"

namespace sim::poisson {

struct Wall {
  int side = 0;
  bool fixed = false;  ///< whether `given` is a value, and not a flux
  InputField given;    ///< on the side_grid()
};

struct Problem {
  Grid grid;
  InputField conductivity;  ///< a
  InputField absorption;    ///< c
  InputField source;
  std::vector<InputField> velocity;  ///< by axis, if its divergence is the source
  std::vector<Wall> walls;           ///< in the order of their sides; the other walls have no flux
  elliptic::Settings settings{};
  Extent blocks{1, 1, 1};  ///< a rank has one
};

elliptic::Outline outline_of(const Problem& problem);
CutsAllowed cuts_allowed(const Problem& problem);
Subdomain subdomain_of(const Problem& problem, Ranks* ranks);

/// Refuses a coefficient, a or c, whose values have this summary.
void check_coefficient(const Problem& problem, const InputField& coefficient, const Summary& values);
/// The same for those that are constant.
void check_constants(const Problem& problem);
/// Refuses a right-hand side whose squares float64 could not sum.
void check_size(const Summary& right_side);

/// The axis across which the problem measures an effective conductivity, or -1: it has different constant values at
/// the ends of one axis, and nothing else that drives phi.
int measured_axis(const Problem& problem);

/// An effective conductivity, measured in ways that agree once phi is exact.
struct Conductivity {
  double by_dissipation;          ///< never too low, and its error is of second order in that of phi
  std::array<double, 2> by_flux;  ///< at each end
};

/// A warning if they do not agree.
std::optional<std::string> warn_of_inaccuracy(const Conductivity& conductivity);

/// Of an incompatible source that has this share of the right-hand side.
bool is_worth_a_warning(const Problem& problem, double share);
std::string describe_incompatibility(double share, bool with_insulators);

// As in advection/problem.h.
std::unique_ptr<Solver> make_solver(const Problem& problem, Target target, const ArrayOpener& open_array);
void check_inputs_of(const Problem& problem, Precision precision, const ArrayOpener& open_array);
std::int64_t memory_bytes_of(const Problem& problem, Precision precision);
std::map<std::string, Shape> result_shapes_of(const Problem& problem);
void hash(const Problem& problem, Precision precision, Hasher& hasher);

}  // namespace sim::poisson
