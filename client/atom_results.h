#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/result_files.h"
#include "kernels/molecular/start.h"
#include "proto/rpc/remote_arrays.h"
#include "sim/v1/problem.pb.h"

namespace sim::client {

/// Makes the files that a job of atoms has beside its .npy files, from those in its folder. A `step` is a snapshot's,
/// or none for the final fields.
class AtomResults {
 public:
  AtomResults(const v1::Problem& problem, const rpc::RemoteArrays& server, fs::path folder);

  /// These return the file, unless the folder lacks the field that it needs.
  [[nodiscard]] std::optional<fs::path> write_frame(std::optional<std::int64_t> step, std::int64_t at_step) const;
  [[nodiscard]] std::optional<fs::path> write_rdf_table(std::optional<std::int64_t> step) const;

 private:
  [[nodiscard]] FieldSet fields_at(std::optional<std::int64_t> step) const;

  molecular::Problem model_;
  molecular::Ids ids_;
  std::string element_;
  fs::path folder_;
};

}  // namespace sim::client
