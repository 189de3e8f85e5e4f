#include "server/worker/profiles.h"

#include "proto/spec/messages.h"

namespace sim {

v1::Profile store_profile(const Profile& profile, const rpc::RemoteArrays& arrays) {
  v1::Profile message = spec::to_message(profile);
  std::vector<double> values;
  for (const auto& [timer, host_start, host_seconds, device_start, device_seconds, bytes] : profile.trace)
    values.insert(values.end(), {timer, host_start, host_seconds, device_start, device_seconds, bytes});
  HostArray<double> trace({std::ssize(profile.trace), sizeof(Profile::Call) / sizeof(double)}, std::move(values));
  try {
    *message.mutable_trace() = spec::to_message(arrays.upload(trace));
  } catch (const Error& error) {
    if (error.reason() != Reason::kDiskFull && error.reason() != Reason::kQuotaExceeded) throw;
  }
  return message;
}

}  // namespace sim
