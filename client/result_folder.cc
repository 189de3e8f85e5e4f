#include "client/result_folder.h"

#include <fmt/ranges.h>

#include "client/download.h"
#include "client/formats/vtu.h"
#include "client/result_files.h"
#include "client/trace.h"
#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "kernels/field/npy.h"
#include "kernels/field/picture.h"
#include "proto/spec/messages.h"
#include "proto/spec/sections.h"
#include "proto/spec/spec.h"

namespace sim::client {
namespace {

class Reshaped : public ArraySource {
 public:
  Reshaped(std::unique_ptr<ArraySource> source, Shape shape)
      : ArraySource({source->info().precision, std::move(shape)}), source_(std::move(source)) {}

  void read(std::int64_t offset, std::span<std::byte> out) override { source_->read(offset, out); }

 private:
  std::unique_ptr<ArraySource> source_;
};

fs::path picture_of(fs::path file) { return file.replace_extension(".png"); }

}  // namespace

ResultFolder::ResultFolder(fs::path folder, v1::Job job, bool force, Selection selection, rpc::RemoteArrays server)
    : folder_(std::move(folder)),
      job_(std::move(job)),
      force_(force),
      selection_(std::move(selection)),
      server_(std::move(server)) {
  expect_free_folder(folder_, job_, force_, selection_.slice());
}

void ResultFolder::claim() {
  if (std::exchange(claimed_, true)) return;
  expect_free_folder(folder_, job_, force_, selection_.slice());
  take_folder(folder_, job_, selection_.slice());
}

// One damaged array must not keep the others from the user.
bool ResultFolder::unless_damaged(const fs::path& path, const std::function<void()>& write) try {
  write();
  return true;
} catch (const Error& error) {
  if (error.reason() != Reason::kCorruptData) throw;
  damaged_.push_back(path.lexically_relative(folder_).string());
  return false;
}

void ResultFolder::expect_nothing_damaged() const {
  if (damaged_.empty()) return;
  fail(Reason::kCorruptData, "job {}: the server's copy of {} is damaged or lost; its other results are in {}",
       job_.id(), shorten(fmt::to_string(fmt::join(damaged_, ", ")), 400), (folder_ / "").string());
}

void ResultFolder::fetch(const v1::Array& array, const fs::path& path) const {
  const StoredArray stored = spec::from_message(array);
  if (selection_.slice().empty()) {
    download_npy(server_, stored, path);
    return;
  }
  Reshaped slice(server_.open(stored, selection_.box_in(stored.info.shape)), selection_.shape_left(stored.info.shape));
  write_npy(path, slice);
}

void ResultFolder::add_snapshot(const v1::Snapshot& snapshot) {
  steps_seen_.insert(snapshot.step());
  if (!selection_.has_snapshot(snapshot.step())) return;
  claim();
  fs::create_directory(folder_ / kSnapshotFolder);
  const std::size_t damaged_before = damaged_.size();
  for (const auto& entry : snapshot.fields()) {
    if (!selection_.has_field(entry.first)) continue;
    const fs::path file = snapshot_file(folder_, entry.first, snapshot.step());
    if (!unless_damaged(file, [&] { fetch(entry.second, file); })) continue;
    if (selection_.names_steps()) to_draw_[snapshot.step()][entry.first] = file;
  }
  if (const AtomResults* results = atoms()) {
    const auto frame = results->write_frame(snapshot.step(), snapshot.step());
    if (frame && selection_.names_steps()) other_forms_.push_back(*frame);
  }
  if (!selection_.names_fields() && selection_.slice().empty()) fetch_stages(snapshot);
  if (damaged_.size() > damaged_before) return;
  index().add(snapshot.step(), snapshot.time());
  ++snapshots_fetched_;
}

void ResultFolder::fetch_stages(const v1::Snapshot& snapshot) {
  for (int place = 0; const v1::Stage& stage : snapshot.stages()) {
    const fs::path file = stage_file(folder_, stage.name(), snapshot.step(), place++);
    fs::create_directories(file.parent_path());
    if (unless_damaged(file, [&] { fetch(stage.values(), file); })) ++stages_fetched_;
  }
}

void ResultFolder::fetch_fields(const v1::Job& job) {
  last_step_ = job.progress().step();
  if (!job.fields().empty()) steps_seen_.insert(last_step_);
  selection_.expect_steps(steps_seen_);
  claim();
  for (const auto& entry : job.fields()) {
    if (!selection_.has_field(entry.first) || !selection_.has_final_fields(job)) continue;
    const fs::path file = field_file(folder_, entry.first);
    if (unless_damaged(file, [&] { fetch(entry.second, file); })) to_draw_[std::nullopt][entry.first] = file;
  }
  has_series_ = job.has_series() && selection_.is_everything() &&
                unless_damaged(folder_ / kSeriesFile, [&] { write_series(job.series()); });
  has_trace_ =
      job.profile().has_trace() && selection_.is_everything() && unless_damaged(folder_ / kTraceFile, [&] {
        write_file(folder_ / kTraceFile, format_trace(job, *server_.open(spec::from_message(job.profile().trace()))));
      });
}

// None for another kind of problem, or if the server has lost their ids.
const AtomResults* ResultFolder::atoms() {
  const std::string name = fmt::format("{}.xyz", kAtomsStem);
  if (!job_.problem().has_molecular_dynamics() || std::ranges::count(damaged_, name) > 0) return nullptr;
  if (!atoms_ && !unless_damaged(folder_ / name, [&] { atoms_.emplace(job_.problem(), server_, folder_); }))
    return nullptr;
  return atoms_ ? &*atoms_ : nullptr;
}

SnapshotIndex& ResultFolder::index() { return index_ ? *index_ : index_.emplace(folder_); }

const spec::Painter& ResultFolder::painter() {
  if (painter_) return *painter_;
  const v1::Problem& problem = job_.problem();
  std::optional<std::array<double, 3>> spacing;
  if (problem.has_grid()) spacing = selection_.spacing_left(spec::read_grid(problem.grid()).spacing);
  return painter_.emplace(problem, [&](const StoredArray& array) { return server_.open(array); }, spacing);
}

void ResultFolder::draw_fields() {
  if (to_draw_.empty() || !unless_damaged(vtk_file(folder_, to_draw_.begin()->first, ".vtu"), [&] { (void)painter(); }))
    return;
  const std::map<std::string, Shape> shapes = spec::interpret(job_.problem()).result_shapes();
  for (const auto& [step, files] : to_draw_) {
    const FieldSet fields = open_fields_at(folder_, shapes, step);
    for (const auto& [name, file] : files) {
      if (const std::optional<Picture> picture = painter().draw(name, fields))
        write_png(*pictures_.insert(picture_of(file)).first, *picture);
    }
    write_other_forms(step, fields);
  }
}

void ResultFolder::write_other_forms(std::optional<std::int64_t> step, const FieldSet& fields) {
  if (const std::optional<mesh::Mesh>& mesh = painter().mesh()) {
    const fs::path& file = other_forms_.emplace_back(vtk_file(folder_, step, ".vtu"));
    job_.problem().has_transport() ? write_vtu(file, *mesh, {}, fields) : write_vtu(file, *mesh, fields);
  }
  if (const AtomResults* results = atoms()) {
    // Snapshots have had their frames written.
    const auto frame = step ? std::nullopt : results->write_frame(std::nullopt, last_step_);
    for (const auto& file : {frame, results->write_rdf_table(step)}) {
      if (file) other_forms_.push_back(*file);
    }
  }
}

void ResultFolder::export_as(ExportFormats formats, const v1::Job& job) {
  if (!formats.vtk && !formats.hdf5) return;
  (void)unless_damaged(folder_ / (formats.vtk ? kPvdFile : kHdf5File), [&] {
    std::vector<Frame> frames;
    frames.reserve(index().times().size() + 1);
    for (const auto& [step, time] : index().times()) frames.push_back({step, step, time});
    frames.push_back({std::nullopt, job.progress().step(), job.progress().time()});
    const FetchedRun run(job, selection_, painter().mesh(), folder_, frames);
    if (formats.vtk && export_vtk(run, other_forms_)) other_forms_.push_back(folder_ / kPvdFile);
    if (!formats.hdf5) return;
    const bool with_series = job.has_series() && std::ranges::count(damaged_, kSeriesFile) == 0;
    export_hdf5(run, with_series ? server_.open(spec::from_message(job.series().values())).get() : nullptr);
    other_forms_.insert(other_forms_.end(), {folder_ / kHdf5File, folder_ / kXdmfFile});
  });
}

void ResultFolder::write_record(const v1::Job& job) { write_file(folder_ / kRecordFile, spec::to_json(job)); }

std::string ResultFolder::contents() const {
  std::set<std::string> drawn;
  for (const auto& [step, files] : to_draw_) {
    for (const auto& [field, file] : files) {
      const fs::path name = file.lexically_relative(folder_);
      drawn.insert(pictures_.contains(picture_of(file))
                       ? fmt::format("{}, {}", name.string(), picture_of(name).string())
                       : name.string());
    }
  }
  std::vector<std::string> parts(drawn.begin(), drawn.end());
  for (const fs::path& file : other_forms_) parts.push_back(file.lexically_relative(folder_).string());
  if (has_series_) parts.emplace_back(kSeriesFile);
  if (snapshots_fetched_ > 0 && !selection_.names_steps()) parts.push_back(count_of(snapshots_fetched_, "snapshot"));
  if (stages_fetched_ > 0) parts.push_back(count_of(stages_fetched_, "stage"));
  if (has_trace_) parts.emplace_back(kTraceFile);
  parts.emplace_back(kRecordFile);
  return fmt::to_string(fmt::join(parts, ", "));
}

void ResultFolder::write_series(const v1::Series& series) const {
  OutputFile file(OutputFile::draft_beside(folder_ / kSeriesFile));
  file.write(fmt::format("{}\n", fmt::join(series.columns(), ",")));
  for_each_run<double>(
      *server_.open(spec::from_message(series.values())), [&](std::int64_t index, std::span<const double> run) {
        std::string text;
        for (const double value : run)
          fmt::format_to(std::back_inserter(text), "{}{}", value, ++index % series.columns_size() == 0 ? '\n' : ',');
        file.write(text);
      });
  file.publish(folder_ / kSeriesFile);
}

}  // namespace sim::client
