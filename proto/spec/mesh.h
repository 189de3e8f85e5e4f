#pragma once

// The parts of a problem that kinds on meshes share. Each function refuses what is invalid, naming the field.

#include <string>
#include <vector>

#include "kernels/mesh/source.h"
#include "sim/v1/problem.pb.h"

namespace sim::spec {

mesh::Source read_mesh_source(const v1::Problem& problem);

/// Sorted, and each once. Refuses a name that no group has, and lists those that exist.
std::vector<std::string> read_group_names(const google::protobuf::RepeatedPtrField<std::string>& given,
                                          const mesh::Outline& outline, const std::string& path);

}  // namespace sim::spec
