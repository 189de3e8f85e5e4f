#pragma once

#include <string>
#include <vector>

#include "kernels/core/file.h"
#include "proto/rpc/remote_arrays.h"
#include "sim/v1/job.pb.h"

namespace sim::client {

/// NAME-ID, with what a folder's name should not hold replaced.
fs::path default_result_folder(const v1::Job& job);

/// The files in the folder that have the names of this job's results.
std::vector<fs::path> files_in_the_way(const fs::path& folder, const v1::Job& job);

/// Refuses a folder that cannot be written and, unless `force`, one where the job would replace files that are not its
/// own. `job` may be one that is yet to be submitted, with only its problem.
void expect_free_folder(const fs::path& folder, const v1::Job& job, bool force);

/// Writes a job's results as they arrive. It leaves the disk alone until there is something to write.
class ResultFolder {
 public:
  ResultFolder(fs::path folder, v1::Job job, bool force, const rpc::RemoteArrays& server);

  [[nodiscard]] const fs::path& path() const { return folder_; }

  /// In order, from the first.
  void add_snapshot(const v1::Snapshot& snapshot);

  /// These write what the finished job has, in this order.
  void fetch_fields(const v1::Job& job);
  void draw_fields(const v1::Job& job);
  void write_record(const v1::Job& job);

 private:
  void claim();
  void fetch(const v1::Array& array, const fs::path& path) const;
  void write_series(const v1::Series& series) const;

  fs::path folder_;
  v1::Job job_;
  bool force_;
  const rpc::RemoteArrays& server_;
  bool claimed_ = false;
};

}  // namespace sim::client
