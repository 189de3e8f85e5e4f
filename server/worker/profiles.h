#pragma once

#include "kernels/device/profiler.h"
#include "proto/rpc/remote_arrays.h"
#include "sim/v1/profile.pb.h"

namespace sim {

/// Uploads its trace. Without room for that, the profile has only its timers.
v1::Profile store_profile(const Profile& profile, const rpc::RemoteArrays& arrays);

}  // namespace sim
