#include "client/exports/exports.h"
#include "client/result_files.h"
#include "proto/spec/sections.h"
#include "proto/spec/spec.h"

namespace sim::client {

FetchedRun::FetchedRun(const v1::Job& job, const Selection& selection, const std::optional<mesh::Mesh>& mesh,
                       fs::path folder, const std::vector<Frame>& candidates)
    : job_(job), folder_(std::move(folder)), shapes_(spec::interpret(job.problem()).stored_shapes()), mesh_(mesh) {
  if (job.problem().has_grid()) grid_ = selection.part_of(spec::read_grid(job.problem().grid()));
  std::ranges::copy_if(candidates, std::back_inserter(frames_),
                       [&](const Frame& frame) { return !fields_at(frame).empty(); });
}

FieldSet FetchedRun::fields_at(const Frame& frame) const { return open_fields_at(folder_, shapes_, frame.snapshot); }

FieldSet FetchedRun::shown_at(const Frame& frame) const {
  FieldSet fields = fields_at(frame);
  if (job_.problem().has_poisson())
    std::erase_if(fields, [](const auto& field) { return field.first.ends_with("_faces"); });
  if (job_.problem().has_molecular_dynamics()) {
    fields.erase("rdf");
    if (!fields.contains("position")) fields.clear();
  }
  return fields;
}

std::vector<Frame> FetchedRun::timeline() const {
  std::vector<Frame> shown;
  for (Frame frame : frames_) {
    if (shown_at(frame).empty()) continue;
    if (!job_.problem().has_time()) frame.time = static_cast<double>(frame.step);
    if (!shown.empty() && shown.back().step == frame.step) shown.pop_back();
    shown.push_back(frame);
  }
  return shown;
}

}  // namespace sim::client
