#pragma once

// The parts of a problem that kinds share. Each function refuses what is invalid, naming the field.

#include <optional>
#include <string>

#include "kernels/field/grid.h"
#include "kernels/solver/input_field.h"
#include "kernels/solver/schedule.h"
#include "sim/v1/problem.pb.h"

namespace sim::spec {

Grid read_grid(const v1::Grid& grid);
FixedSteps read_fixed_steps(const v1::Time& time);
/// Fixed or adaptive steps. A model is `driven` if it depends on the time.
Schedule read_schedule(const v1::Time& time, bool driven);
Precision read_precision(v1::Problem::Precision precision, Precision fallback);

/// The field if it is given, and otherwise a constant.
v1::InputField or_constant(bool given, const v1::InputField& field, double fallback);

/// Reads the input fields of one problem.
class InputReader {
 public:
  InputReader(const v1::Problem& problem, const Grid& grid) : InputReader(problem, grid.shape()) {}
  InputReader(const v1::Problem& problem, Shape shape);

  /// For the fields on a side of the grid, whose arrays lack that axis.
  [[nodiscard]] InputReader on_side(int side) const;
  /// For a velocity along the axis, whose array may also be on the faces, with one more value along it.
  [[nodiscard]] InputReader or_on_faces(int axis) const;

  /// A field at the start of the run, where t is 0.
  [[nodiscard]] InputField initial(const v1::InputField& field, const std::string& path) const;
  /// A field that holds for the whole run, and so may not use t.
  [[nodiscard]] InputField steady(const v1::InputField& field, const std::string& path) const;
  /// A field that may depend on t. Its parameters are bound.
  [[nodiscard]] InputField timed(const v1::InputField& field, const std::string& path) const;
  /// A field that may also depend on t and on `more` names. Its formula keeps all its names, the parameters' too.
  [[nodiscard]] InputField changing(const v1::InputField& field, const std::string& path,
                                    const formula::Names& more) const;
  /// The same for a bare formula.
  [[nodiscard]] formula::Formula parse(const std::string& text, const std::string& path, formula::Names more) const;
  /// A bare formula of x, y and z alone, once its parameters are bound.
  [[nodiscard]] formula::Formula of_position(const std::string& text, const std::string& path) const;

 private:
  [[nodiscard]] InputField stored(const v1::Array& given, const v1::InputField& field, const std::string& path) const;

  Shape shape_;
  std::optional<Shape> other_shape_;
  std::uint64_t seed_;
  formula::Names names_ = {"x", "y", "z", "t"};
  formula::Values values_ = {{"t", 0}};
};

}  // namespace sim::spec
