#pragma once

#include <map>
#include <string>

#include "kernels/core/file.h"
#include "proto/rpc/remote_arrays.h"
#include "sim/v1/problem.pb.h"

namespace sim::client {

/// The .npy files of one step, by field.
using FieldFiles = std::map<std::string, fs::path>;

/// Writes each step's fields with the problem's mesh into its .vtu file and, in 2D, a picture beside each field's file.
/// Returns whether there are pictures.
bool draw_on_mesh(const v1::Problem& problem, const rpc::RemoteArrays& server,
                  const std::map<fs::path, FieldFiles>& steps);

}  // namespace sim::client
