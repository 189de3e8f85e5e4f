#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>

#include "kernels/field/array.h"
#include "kernels/field/grid.h"
#include "kernels/field/summary.h"
#include "kernels/formula/formula.h"

namespace sim {

class Hasher;

/// A value for every cell of a grid, as a problem gives it.
struct InputField {
  std::string name;   ///< "advection.u"; it also selects the formula's random numbers
  std::string label;  ///< for messages: the name, and the file if there is one
  /// A formula, or an array with a value a cell. To be opened or loaded, a formula must be of x, y and z alone.
  std::variant<formula::Formula, StoredArray> source;
  std::uint64_t seed = 0;
  std::map<double, double> map{};  ///< if not empty, the array holds its keys

  [[nodiscard]] bool is_zero() const;
};

bool uses_time(const InputField& input);

/// With these values in place of their names, if it is a formula.
InputField with_values(InputField input, const formula::Values& values);

/// The field's one value, if it is a formula of these names alone.
std::optional<double> constant_value(const InputField& input, const formula::Values& known);

/// Whether a component of a vector is an array on the faces, and not on the cells.
bool is_on_faces(const InputField& component, const Grid& grid);

/// "at index (3, 0), where x = 0.5, y = 3.5". A grid with no spacing is a mere list.
std::string locate(const Grid& grid, std::int64_t cell);

/// Reads the field on the host, without holding it. Errors name the field.
std::unique_ptr<ArraySource> open_input(const InputField& input, const Grid& grid, const ArrayOpener& open_array);

/// Refuses the field unless it is finite in float64, and returns its summary. On the host, in bounded memory.
Summary scan_input(const InputField& input, const Grid& grid, const ArrayOpener& open_array);

/// Refuses the field because `value`, its `cell`th in `precision`, is not finite.
[[noreturn]] void refuse_non_finite(const InputField& input, const Grid& grid, std::int64_t cell, double value,
                                    Precision precision);

/// For reference keys: hashes what decides the values, and not how it was spelt.
void hash(const InputField& input, Hasher& hasher);
void hash(const Grid& grid, Hasher& hasher);

}  // namespace sim
