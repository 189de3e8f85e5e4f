#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "kernels/core/file.h"
#include "proto/rpc/remote_arrays.h"
#include "sim/v1/problem.pb.h"

namespace sim::client {

/// The .npy files that have just been fetched: by a snapshot's step, or none for the final fields, and then by field.
using FetchedFields = std::map<std::optional<std::int64_t>, std::map<std::string, fs::path>>;

/// Writes each step's fields with the problem's mesh into its .vtu file and, in 2D, a picture beside each fetched file.
/// Returns whether there are pictures.
bool draw_on_mesh(const v1::Problem& problem, const rpc::RemoteArrays& server, const fs::path& folder,
                  const FetchedFields& fetched);

}  // namespace sim::client
