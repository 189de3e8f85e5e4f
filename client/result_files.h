#pragma once

// The names of a job's or group's result files, and whose the files in a folder are.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "kernels/core/file.h"
#include "kernels/field/array.h"
#include "sim/v1/job.pb.h"

namespace sim::client {

constexpr const char* kRecordFile = "result.json";
constexpr const char* kSeriesFile = "series.csv";
constexpr const char* kSweepFile = "sweep.csv";
constexpr const char* kTraceFile = "trace.json";
constexpr const char* kVerificationFile = "verify.svg";
constexpr const char* kPvdFile = "fields.pvd";
constexpr const char* kXdmfFile = "fields.xdmf";
constexpr const char* kHdf5File = "fields.h5";
/// Fields with their mesh or grid are in a .vtu or .vti file of this name, and in snapshots of it.
constexpr const char* kFieldsStem = "fields";
/// The same for atoms, in an .xyz file.
constexpr const char* kAtomsStem = "atoms";
constexpr const char* kStageFolder = "stages";
constexpr const char* kSnapshotFolder = "snapshots";
constexpr const char* kSnapshotIndexFile = "index.csv";

/// Names come from users and servers, and must not lead out of the folder or look like options.
std::string as_file_name(std::string name);

/// The job or group whose results the folder holds.
std::optional<v1::Job> read_record(const fs::path& folder);

/// NAME-ID, with what a folder's name should not hold replaced, and with the slice if there is one.
fs::path default_result_folder(const v1::Job& job, const std::string& slice = "");

/// These give the path of a .npy file.
fs::path field_file(const fs::path& folder, const std::string& field);
fs::path snapshot_file(const fs::path& folder, const std::string& field, std::int64_t step);
fs::path stage_file(const fs::path& folder, const std::string& stage, std::int64_t step, int place);

/// A snapshot's or, with no step, the final field's.
fs::path file_at_step(const fs::path& folder, const std::string& field, std::optional<std::int64_t> step);
/// That of all those fields together, with an ending such as ".vtu".
fs::path vtk_file(const fs::path& folder, std::optional<std::int64_t> step, const char* ending);
/// Those of the fields that the folder has, whenever they were fetched.
FieldSet open_fields_at(const fs::path& folder, const std::map<std::string, Shape>& fields,
                        std::optional<std::int64_t> step);

struct SnapshotName {
  std::string field;
  std::int64_t step;
};

/// The inverse of snapshot_file(), for a file's stem.
std::optional<SnapshotName> parse_snapshot_name(const std::string& stem);

/// The names and files of a step's stages, in their order.
std::vector<std::pair<std::string, fs::path>> stage_files_in(const fs::path& folder, std::int64_t step);

/// Those within a folder that could be of a group's jobs, by index.
std::map<int, fs::path> numbered_folders(const fs::path& folder);

/// The files in the folder that have the names of this job's results.
std::vector<fs::path> files_in_the_way(const fs::path& folder, const v1::Job& job);

/// Refuses a folder that cannot be written and, unless `force`, one where the job would replace files that are not its
/// own, or are of another slice. `job` may be one that is yet to be submitted, with only its problem.
void expect_free_folder(const fs::path& folder, const v1::Job& job, bool force, const std::string& slice = "");

/// The first lines of kXdmfFile, by the size of the folder's kHdf5File. They tell that result from a user's own file.
std::string xdmf_start(const fs::path& folder);
/// Refuses a folder whose kHdf5File or kXdmfFile is not a result.
void expect_room_for_hdf5(const fs::path& folder);

/// What take_folder would remove for this job. A group keeps the jobs' folders of the one that it is resumed from.
std::vector<fs::path> files_to_clear(const fs::path& folder, const v1::Job& job);

/// Clears what another job or slice left, so that their files never mix, and marks the folder as this one's.
void take_folder(const fs::path& folder, const v1::Job& job, const std::string& slice);

}  // namespace sim::client
