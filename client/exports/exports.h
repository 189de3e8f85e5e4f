#pragma once

// A folder's fields as series for ParaView. docs/figures.md has the layouts.

#include <optional>
#include <vector>

#include "client/exports/formats.h"
#include "client/selection.h"
#include "kernels/core/file.h"
#include "kernels/mesh/mesh.h"

namespace sim::client {

struct Frame {
  std::optional<std::int64_t> snapshot;  ///< none for the final fields
  std::int64_t step;
  double time;
};

/// The .npy files that a folder has of a job, and where their values lie. Borrows the job and its mesh.
class FetchedRun {
 public:
  FetchedRun(const v1::Job& job, const Selection& selection, const std::optional<mesh::Mesh>& mesh, fs::path folder,
             const std::vector<Frame>& candidates);

  [[nodiscard]] const v1::Job& job() const { return job_; }
  [[nodiscard]] const fs::path& folder() const { return folder_; }
  /// Atoms have neither.
  [[nodiscard]] const std::optional<Grid>& grid() const { return grid_; }
  [[nodiscard]] const std::optional<mesh::Mesh>& mesh() const { return mesh_; }
  [[nodiscard]] bool is_by_cell() const { return grid_ || job_.problem().has_transport(); }

  [[nodiscard]] const std::vector<Frame>& frames() const { return frames_; }
  [[nodiscard]] FieldSet fields_at(const Frame& frame) const;

  /// The frames that can be shown, each step once. A steady problem's have their iteration for a time.
  [[nodiscard]] std::vector<Frame> timeline() const;
  /// The fields with a value for each cell, point or atom.
  [[nodiscard]] FieldSet shown_at(const Frame& frame) const;

 private:
  const v1::Job& job_;
  fs::path folder_;
  std::map<std::string, Shape> shapes_;
  std::optional<Grid> grid_;
  const std::optional<mesh::Mesh>& mesh_;
  std::vector<Frame> frames_;
};

/// Writes a file a frame, unless it is `written` already, and fields.pvd. Returns false if there is nothing to show.
bool export_vtk(const FetchedRun& run, const std::vector<fs::path>& written);

/// Writes fields.h5 and fields.xdmf. `series` may be null.
void export_hdf5(const FetchedRun& run, ArraySource* series);

}  // namespace sim::client
