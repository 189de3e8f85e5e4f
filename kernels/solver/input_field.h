#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <variant>

#include "kernels/field/array.h"
#include "kernels/field/grid.h"
#include "kernels/formula/formula.h"

namespace sim {

class Hasher;

/// A value for every cell of a grid, as a problem gives it.
struct InputField {
  std::string name;   ///< "advection.u"; it also selects the formula's random numbers
  std::string label;  ///< for messages: the name, and the file if there is one
  std::variant<formula::Formula, StoredArray>
      source;  ///< a formula of x, y and z alone, or an array of the grid's shape
  std::uint64_t seed = 0;
};

/// Reads the field on the host, without holding it.
std::unique_ptr<ArraySource> open_input(const InputField& input, const Grid& grid, const ArrayOpener& open_array);

/// Refuses the field because `value`, its `cell`th in `precision`, is not finite.
[[noreturn]] void refuse_non_finite(const InputField& input, const Grid& grid, std::int64_t cell, double value,
                                    Precision precision);

/// For reference keys: hashes what decides the values, and not how it was spelt.
void hash(const InputField& input, Hasher& hasher);
void hash(const Grid& grid, Hasher& hasher);

}  // namespace sim
