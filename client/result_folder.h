#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "client/atom_results.h"
#include "client/exports/exports.h"
#include "client/selection.h"
#include "client/snapshot_index.h"
#include "kernels/core/file.h"
#include "proto/rpc/remote_arrays.h"
#include "proto/spec/painter.h"
#include "sim/v1/job.pb.h"

namespace sim::client {

/// Writes the selected part of a job's results as they arrive. It leaves the disk alone until there is something to
/// write, and keeps what an earlier fetch of the same job brought.
class ResultFolder {
 public:
  ResultFolder(fs::path folder, v1::Job job, bool force, Selection selection, rpc::RemoteArrays server);

  [[nodiscard]] const fs::path& path() const { return folder_; }

  void add_snapshot(const v1::Snapshot& snapshot);

  /// These write what the job has, in this order. The first refuses a selected step that has not come.
  void fetch_fields(const v1::Job& job);
  void draw_fields();
  void export_as(ExportFormats formats, const v1::Job& job);
  void write_record(const v1::Job& job);

  /// Throws kCorruptData if files were left out because the server has lost their values.
  void expect_nothing_damaged() const;

  /// "c.npy, c.png, series.csv, 3 snapshots, result.json".
  [[nodiscard]] std::string contents() const;

 private:
  void claim();
  [[nodiscard]] const AtomResults* atoms();
  SnapshotIndex& index();
  [[nodiscard]] const spec::Painter& painter();
  void write_other_forms(std::optional<std::int64_t> step, const FieldSet& fields);
  [[nodiscard]] bool unless_damaged(const fs::path& path, const std::function<void()>& write);
  void fetch(const v1::Array& array, const fs::path& path) const;
  void fetch_stages(const v1::Snapshot& snapshot);
  void write_series(const v1::Series& series) const;

  fs::path folder_;
  v1::Job job_;
  bool force_;
  Selection selection_;
  rpc::RemoteArrays server_;
  bool claimed_ = false;
  std::set<std::int64_t> steps_seen_;
  std::optional<SnapshotIndex> index_;
  // The .npy files that have just been fetched: by a snapshot's step, or none for the final fields, and then by field.
  std::map<std::optional<std::int64_t>, std::map<std::string, fs::path>> to_draw_;
  std::int64_t last_step_ = 0;
  std::optional<AtomResults> atoms_;
  std::optional<spec::Painter> painter_;
  std::set<fs::path> pictures_;
  std::vector<fs::path> other_forms_;  // of the fields in to_draw_
  std::vector<std::string> damaged_;
  int snapshots_fetched_ = 0;
  int stages_fetched_ = 0;
  bool has_series_ = false;
  bool has_trace_ = false;
};

}  // namespace sim::client
