#include "client/result_folder.h"

#include <fmt/ranges.h>
#include <google/protobuf/util/json_util.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <fstream>
#include <optional>
#include <set>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "kernels/field/npy.h"
#include "kernels/field/picture.h"
#include "proto/spec/messages.h"
#include "proto/spec/sections.h"
#include "proto/spec/spec.h"

namespace sim::client {
namespace {

constexpr const char* kRecord = "result.json";
constexpr const char* kSeries = "series.csv";
constexpr const char* kSnapshots = "snapshots";
constexpr const char* kSnapshotIndex = "index.csv";
constexpr int kStepDigits = 9;

// Names come from users and servers, and must not lead out of the folder or look like options.
std::string file_name(std::string name) {
  const auto unsafe = [](unsigned char byte) {
    return byte < 0x80 && std::isalnum(byte) == 0 && byte != '_' && byte != '.';
  };
  std::ranges::replace_if(name, unsafe, '-');
  name.erase(0, name.find_first_not_of(".-"));
  return name.empty() ? "job" : name;
}

std::optional<v1::Job> read_record(const fs::path& folder) {
  if (!fs::is_regular_file(folder / kRecord)) return std::nullopt;
  const InputFile file(folder / kRecord);
  google::protobuf::util::JsonParseOptions options;
  options.ignore_unknown_fields = true;
  v1::Job job;
  const std::string json = file.read_text(0, std::min<std::int64_t>(file.size(), 16 * spec::kMaxProblemBytes));
  if (!google::protobuf::util::JsonStringToMessage(json, &job, options).ok() || job.id().empty()) return std::nullopt;
  return job;
}

std::set<std::string> field_files(const v1::Job& job) {
  std::set<std::string> names;
  for (const auto& [field, shape] : spec::interpret(job.problem()).result_shapes()) names.insert(file_name(field));
  return names;
}

bool is_snapshot_of(const fs::path& file, const std::set<std::string>& fields) {
  const std::string stem = file.stem().string();
  const std::size_t bar = stem.find_last_not_of("0123456789");
  return file.extension() == ".npy" && bar != std::string::npos && stem[bar] == '_' &&
         stem.size() - bar - 1 == kStepDigits && fields.contains(stem.substr(0, bar));
}

// The files in the folder with names that results of these fields have.
std::vector<fs::path> result_files(const fs::path& folder, const std::set<std::string>& fields) {
  std::vector<fs::path> files;
  for (const std::string& field : fields)
    files.insert(files.end(), {folder / (field + ".npy"), folder / (field + ".png")});
  files.insert(files.end(), {folder / kSeries, folder / kSnapshots / kSnapshotIndex, folder / kRecord});
  std::erase_if(files, [](const fs::path& file) { return !fs::exists(fs::symlink_status(file)); });
  if (!fs::is_directory(folder / kSnapshots)) return files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder / kSnapshots)) {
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

}  // namespace

fs::path default_result_folder(const v1::Job& job) { return file_name(job.name()) + "-" + file_name(job.id()); }

std::vector<fs::path> files_in_the_way(const fs::path& folder, const v1::Job& job) {
  return result_files(folder, field_files(job));
}

void expect_free_folder(const fs::path& folder, const v1::Job& job, bool force) {
  expect_writable(folder);
  if (force) return;
  if (const std::optional<v1::Job> owner = read_record(folder)) {
    if (owner->id() == job.id()) return;
    fail(Reason::kAlreadyExists, "{} holds the results of job {}; choose another --out, or add --force",
         folder.string(), owner->id());
  }
  if (const std::vector<fs::path> files = files_in_the_way(folder, job); !files.empty()) {
    fail(Reason::kAlreadyExists, "the results would replace {}; choose another --out, or add --force",
         files.front().string());
  }
}

ResultFolder::ResultFolder(fs::path folder, v1::Job job, bool force, const rpc::RemoteArrays& server)
    : folder_(std::move(folder)), job_(std::move(job)), force_(force), server_(server) {
  expect_free_folder(folder_, job_, force_);
}

// Clears what an earlier job left, so that two jobs' files never mix, and marks the folder as this job's.
void ResultFolder::claim() {
  if (std::exchange(claimed_, true)) return;
  expect_free_folder(folder_, job_, force_);
  std::set<std::string> fields = field_files(job_);
  const v1::Job owner = read_record(folder_).value_or(v1::Job());
  for (const auto& entry : owner.fields()) fields.insert(file_name(entry.first));
  if (owner.id() != job_.id()) {
    for (const fs::path& file : result_files(folder_, fields)) fs::remove(file);
  }
  fs::remove(folder_ / kSnapshots / kSnapshotIndex);
  fs::create_directories(folder_);
  write_file(folder_ / kRecord, spec::to_json(job_));
}

void ResultFolder::fetch(const v1::Array& array, const fs::path& path) const {
  write_npy(path, *server_.open(spec::from_message(array)));
}

void ResultFolder::add_snapshot(const v1::Snapshot& snapshot) {
  claim();
  const fs::path folder = folder_ / kSnapshots;
  fs::create_directory(folder);
  for (const auto& entry : snapshot.fields()) {
    fetch(entry.second, folder / fmt::format("{}_{:0{}}.npy", file_name(entry.first), snapshot.step(), kStepDigits));
  }
  const char* header = fs::exists(folder / kSnapshotIndex) ? "" : "step,time\n";
  std::ofstream index(folder / kSnapshotIndex, std::ios::app);
  if (!(index << fmt::format("{}{},{}\n", header, snapshot.step(), snapshot.time()) << std::flush))
    fail_with_errno(folder / kSnapshotIndex);
}

void ResultFolder::fetch_fields(const v1::Job& job) {
  claim();
  for (const auto& entry : job.fields()) fetch(entry.second, folder_ / (file_name(entry.first) + ".npy"));
  if (job.has_series()) write_series(job.series());
}

void ResultFolder::draw_fields(const v1::Job& job) {
  const Grid grid = spec::read_grid(job.problem().grid());
  for (const auto& entry : job.fields()) {
    const std::string name = file_name(entry.first);
    write_png(folder_ / (name + ".png"), draw_field(*open_npy(folder_ / (name + ".npy")), grid.spacing));
  }
}

void ResultFolder::write_record(const v1::Job& job) { write_file(folder_ / kRecord, spec::to_json(job)); }

void ResultFolder::write_series(const v1::Series& series) const {
  OutputFile file(OutputFile::draft_beside(folder_ / kSeries));
  file.write(fmt::format("{}\n", fmt::join(series.columns(), ",")));
  for_each_run<double>(
      *server_.open(spec::from_message(series.values())), [&](std::int64_t index, std::span<const double> run) {
        std::string text;
        for (const double value : run)
          fmt::format_to(std::back_inserter(text), "{}{}", value, ++index % series.columns_size() == 0 ? '\n' : ',');
        file.write(text);
      });
  file.publish(folder_ / kSeries);
}

}  // namespace sim::client
