#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/mesh/mesh.h"
#include "kernels/solver/input_field.h"

namespace sim::mesh {

/// A formula's value at each point at that time, or all of an array.
std::vector<double> values_at(const InputField& input, std::span<const Point> points, const ArrayOpener& open_array,
                              double time = 0);

/// Fails with kOutOfMemory unless the host has so many bytes free for preparing a mesh.
void expect_host_memory(std::int64_t needed);

}  // namespace sim::mesh
