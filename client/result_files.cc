#include "client/result_files.h"

#include <google/protobuf/util/json_util.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <fstream>
#include <optional>
#include <set>

#include "kernels/core/fail.h"
#include "kernels/field/npy.h"
#include "proto/spec/messages.h"
#include "proto/spec/spec.h"

namespace sim::client {
namespace {

constexpr const char* kSliceFile = "slice.txt";
constexpr const char* kXdmfSignature = "<?xml version=\"1.0\"?>\n<!-- Simserve's index of ";
constexpr int kStepDigits = 9;
constexpr int kPlaceDigits = 3;
constexpr std::int64_t kMostRecordBytes = 256 << 20;  // a group's has all its jobs

// The names that the final fields have, in all their forms. A snapshot's have its step in them.
template <class Fields>
std::set<std::string> files_of_fields(const v1::Problem& problem, const Fields& fields) {
  std::set<std::string> names;
  for (const auto& entry : fields)
    names.insert({as_file_name(entry.first) + ".npy", as_file_name(entry.first) + ".png"});
  names.insert(vtk_file("", std::nullopt, problem.has_grid() ? ".vti" : ".vtu"));
  if (problem.has_molecular_dynamics()) names.insert({fmt::format("{}.xyz", kAtomsStem), "rdf.csv"});
  return names;
}

std::set<std::string> field_files(const v1::Job& job) {
  if (job.has_group()) return {};
  return files_of_fields(job.problem(), spec::interpret(job.problem()).stored_shapes());
}

bool is_snapshot_of(const fs::path& file, const std::set<std::string>& fields) {
  const std::optional<SnapshotName> name = parse_snapshot_name(file.stem().string());
  return name && fields.contains(name->field + file.extension().string());
}

fs::path stage_folder(const fs::path& folder, std::int64_t step) {
  return folder / kStageFolder / fmt::format("{:0{}}", step, kStepDigits);
}

// Each folder comes after its files.
std::vector<fs::path> all_stage_files(const fs::path& folder) {
  std::vector<fs::path> files;
  if (!fs::is_directory(folder / kStageFolder)) return files;
  for (const auto& [step, own_folder] : numbered_folders(folder / kStageFolder)) {
    const auto stages = stage_files_in(folder, step);
    for (const auto& [name, file] : stages) files.push_back(file);
    if (!stages.empty()) files.push_back(own_folder);
  }
  if (!files.empty()) files.push_back(folder / kStageFolder);
  return files;
}

bool has_hdf5_results(const fs::path& folder) {
  const fs::path index = folder / kXdmfFile;
  const std::string start = fs::exists(folder / kHdf5File) ? xdmf_start(folder) : kXdmfSignature;
  return size_or_zero(index) >= std::ssize(start) && InputFile(index).read_text(0, std::ssize(start)) == start;
}

// The files in the folder with names that results of these fields have.
std::vector<fs::path> result_files(const fs::path& folder, const std::set<std::string>& fields) {
  std::vector<fs::path> files;
  std::ranges::transform(fields, std::back_inserter(files), [&](const std::string& name) { return folder / name; });
  files.insert(files.end(), {folder / kSeriesFile, folder / kSnapshotFolder / kSnapshotIndexFile, folder / kSliceFile,
                             folder / kRecordFile, folder / kTraceFile, folder / kVerificationFile, folder / kPvdFile});
  if (has_hdf5_results(folder)) files.insert(files.end(), {folder / kHdf5File, folder / kXdmfFile});
  std::erase_if(files, [](const fs::path& file) { return !fs::exists(fs::symlink_status(file)); });
  std::ranges::copy(all_stage_files(folder), std::back_inserter(files));
  if (!fs::is_directory(folder / kSnapshotFolder)) return files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder / kSnapshotFolder)) {
    if (is_snapshot_of(entry.path(), fields)) files.push_back(entry.path());
  }
  return files;
}

void expect_writable(const fs::path& folder) {
  fs::path nearest = fs::current_path() / folder;
  while (!fs::exists(nearest)) nearest = nearest.parent_path();
  if (!fs::is_directory(nearest)) fail(Reason::kFileError, "{}: not a folder", nearest.string());
  if (::access(nearest.c_str(), W_OK) != 0) fail_with_errno(nearest);
}

std::string slice_in(const fs::path& folder) {
  std::string slice;
  std::ifstream(folder / kSliceFile) >> slice;
  return slice;
}

std::set<std::string> fields_in(const v1::Job& record) { return files_of_fields(record.problem(), record.fields()); }

}  // namespace

std::string as_file_name(std::string name) {
  const auto unsafe = [](unsigned char byte) {
    return byte < 0x80 && std::isalnum(byte) == 0 && byte != '_' && byte != '.';
  };
  std::ranges::replace_if(name, unsafe, '-');
  name.erase(0, name.find_first_not_of(".-"));
  return name.empty() ? "job" : name;
}

std::optional<v1::Job> read_record(const fs::path& folder) {
  if (!fs::is_regular_file(folder / kRecordFile)) return std::nullopt;
  const InputFile file(folder / kRecordFile);
  google::protobuf::util::JsonParseOptions options;
  options.ignore_unknown_fields = true;
  v1::Job job;
  const std::string json = file.read_text(0, std::min<std::int64_t>(file.size(), kMostRecordBytes));
  if (!google::protobuf::util::JsonStringToMessage(json, &job, options).ok() || job.id().empty()) return std::nullopt;
  return job;
}

fs::path default_result_folder(const v1::Job& job, const std::string& slice) {
  std::string name = as_file_name(job.name()) + "-" + as_file_name(job.id());
  if (slice.empty()) return name;
  name += "-" + slice;
  std::erase(name, '=');
  return as_file_name(name);
}

fs::path field_file(const fs::path& folder, const std::string& field) {
  return folder / (as_file_name(field) + ".npy");
}

fs::path snapshot_file(const fs::path& folder, const std::string& field, std::int64_t step) {
  return folder / kSnapshotFolder / fmt::format("{}_{:0{}}.npy", as_file_name(field), step, kStepDigits);
}

fs::path stage_file(const fs::path& folder, const std::string& stage, std::int64_t step, int place) {
  return stage_folder(folder, step) / fmt::format("{:0{}}_{}.npy", place, kPlaceDigits, as_file_name(stage));
}

fs::path file_at_step(const fs::path& folder, const std::string& field, std::optional<std::int64_t> step) {
  return step ? snapshot_file(folder, field, *step) : field_file(folder, field);
}

fs::path vtk_file(const fs::path& folder, std::optional<std::int64_t> step, const char* ending) {
  return file_at_step(folder, kFieldsStem, step).replace_extension(ending);
}

FieldSet open_fields_at(const fs::path& folder, const std::map<std::string, Shape>& fields,
                        std::optional<std::int64_t> step) {
  FieldSet found;
  for (const auto& [name, shape] : fields) {
    if (const fs::path file = file_at_step(folder, name, step); fs::exists(file)) found[name] = open_npy(file);
  }
  return found;
}

std::optional<SnapshotName> parse_snapshot_name(const std::string& stem) {
  const std::size_t bar = stem.find_last_not_of("0123456789");
  if (bar == std::string::npos || stem[bar] != '_' || stem.size() - bar - 1 != kStepDigits) return std::nullopt;
  return SnapshotName{as_file_name(stem.substr(0, bar)), std::stoll(stem.substr(bar + 1))};
}

std::vector<std::pair<std::string, fs::path>> stage_files_in(const fs::path& folder, std::int64_t step) {
  std::vector<std::pair<std::string, fs::path>> files;
  if (!fs::is_directory(stage_folder(folder, step))) return files;
  for (const auto& [stem, file] : npy_files_in(stage_folder(folder, step))) {
    if (stem.find_first_not_of("0123456789") == kPlaceDigits && stem[kPlaceDigits] == '_')
      files.emplace_back(as_file_name(stem.substr(kPlaceDigits + 1)), file);
  }
  return files;
}

std::map<int, fs::path> numbered_folders(const fs::path& folder) {
  std::map<int, fs::path> folders;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename().string();
    const char* end = name.data() + name.size();
    if (int index = 0; std::from_chars(name.data(), end, index).ptr == end && entry.is_directory())
      folders[index] = entry.path();
  }
  return folders;
}

std::vector<fs::path> files_in_the_way(const fs::path& folder, const v1::Job& job) {
  std::vector<fs::path> files = result_files(folder, field_files(job));
  if (job.has_group() && fs::exists(folder / kSweepFile)) files.push_back(folder / kSweepFile);
  return files;
}

void expect_free_folder(const fs::path& folder, const v1::Job& job, bool force, const std::string& slice) {
  expect_writable(folder);
  if (force) return;
  if (const std::optional<v1::Job> owner = read_record(folder)) {
    const std::string held = slice_in(folder);
    if (owner->id() == job.id() && held == slice) return;
    const std::string whole = owner->id() == job.id() ? "whole fields" : "results";
    fail(Reason::kAlreadyExists, "{} holds the {} of {}; choose another --out, or add --force", folder.string(),
         held.empty() ? whole : "slice " + held, spec::title_of(*owner));
  }
  if (const std::vector<fs::path> files = files_in_the_way(folder, job); !files.empty()) {
    fail(Reason::kAlreadyExists, "the results would replace {}; choose another --out, or add --force",
         files.front().string());
  }
}

std::string xdmf_start(const fs::path& folder) {
  return fmt::format("{}{}, which has {} bytes -->\n", kXdmfSignature, kHdf5File, size_or_zero(folder / kHdf5File));
}

void expect_room_for_hdf5(const fs::path& folder) {
  for (const fs::path& file : {folder / kHdf5File, folder / kXdmfFile}) {
    if (fs::exists(fs::symlink_status(file)) && !has_hdf5_results(folder))
      fail(Reason::kAlreadyExists, "--format hdf5 would replace {}; move it, or choose another --out", file.string());
  }
}

std::vector<fs::path> files_to_clear(const fs::path& folder, const v1::Job& job) {
  const v1::Job owner = read_record(folder).value_or(v1::Job());
  std::set<std::string> fields = field_files(job);
  fields.merge(fields_in(owner));
  std::vector<fs::path> files = result_files(folder, fields);
  if (owner.has_group() || job.has_group()) files.push_back(folder / kSweepFile);
  if (!owner.has_group() || owner.id() == job.resumed_from()) return files;
  for (const auto& [index, member] : numbered_folders(folder)) {
    const std::optional<v1::Job> record = read_record(member);
    if (!record || record->group_id().empty()) continue;
    std::ranges::copy(result_files(member, fields_in(*record)), std::back_inserter(files));
    files.insert(files.end(), {member / kSnapshotFolder, member});
  }
  return files;
}

void take_folder(const fs::path& folder, const v1::Job& job, const std::string& slice) {
  if (read_record(folder).value_or(v1::Job()).id() != job.id() || slice_in(folder) != slice) {
    for (const fs::path& file : files_to_clear(folder, job)) {
      if (!fs::is_directory(file) || fs::is_empty(file)) fs::remove(file);
    }
  }
  fs::create_directories(folder);
  write_file(folder / kRecordFile, spec::to_json(job));
  if (!slice.empty()) write_file(folder / kSliceFile, slice + "\n");
}

}  // namespace sim::client
