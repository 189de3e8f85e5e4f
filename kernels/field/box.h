#pragma once

#include <memory>

#include "kernels/field/array.h"

namespace sim {

/// A part of an array: `count` values from `start` along each axis, in NumPy's order.
struct Box {
  Shape start;
  Shape count;
};

/// Reads only that part of `whole`, as an array of shape `count`. Refuses a box that does not lie within it.
std::unique_ptr<ArraySource> cut(std::unique_ptr<ArraySource> whole, Box box);

}  // namespace sim
