#pragma once

#include "kernels/core/file.h"
#include "proto/rpc/remote_arrays.h"

namespace sim::client {

/// Fetches an array into a .npy file, which appears whole and checked. It fetches nothing if the file is right
/// already, and only the rest if an earlier call was broken off.
void download_npy(const rpc::RemoteArrays& server, const StoredArray& array, const fs::path& path);

}  // namespace sim::client
