#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <cmath>

#include "client/simctl/commands.h"
#include "client/simctl/reports.h"
#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "kernels/field/digests.h"
#include "kernels/field/npy.h"
#include "proto/spec/messages.h"

namespace sim::simctl {
namespace {

// An operand is a path if it exists or could not be a job's id.
bool names_a_job(const std::string& operand) {
  return !fs::exists(operand) && operand.size() == 8 &&
         operand.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789") == std::string::npos;
}

FieldSet open_path(const fs::path& path) {
  if (fs::is_directory(path)) return open_npy_folder(path);
  FieldSet fields;
  fields[path.stem().string()] = open_npy(path);
  return fields;
}

FieldSet open_operand(Session& session, const std::string& operand) {
  if (!names_a_job(operand)) return open_path(operand);
  const v1::Job job = session.server().get(operand);
  if (job.fields().empty())
    fail(Reason::kWrongState, "job {} is {}, and has no fields", operand, v1::Job::State_Name(job.state()));
  return spec::open_all(job.fields(), [&](const StoredArray& array) { return session.server().arrays().open(array); });
}

// A lone file stands for the other side's field if that has only one, whatever the file is called.
void adopt_name(const std::string& operand, FieldSet& fields, const FieldSet& other) {
  if (!fs::is_regular_file(operand) || other.size() != 1) return;
  auto field = fields.extract(fields.begin());
  field.key() = other.begin()->first;
  fields.insert(std::move(field));
}

std::string origin_of(const v1::Reference& reference) {
  if (reference.shipped()) return "shipped with Simserve";
  return reference.job_id().empty() ? "files" : "job " + reference.job_id();
}

}  // namespace

Exit add_reference(Session& session) {
  const Options& options = session.options();
  v1::AddReferenceRequest request;
  request.set_name(options.name);
  request.set_replace(options.force);
  if (names_a_job(options.first)) {
    request.set_job_id(options.first);
  } else {
    for (const auto& [field, values] : open_path(options.first)) {
      const StoredArray array{digest_of(*values), values->info()};
      session.server().arrays().upload(*values, array.digest);
      (*request.mutable_fields())[field] = spec::to_message(array);
    }
  }
  const v1::Reference added = session.server().add_reference(request);
  const std::string use = added.key().empty()
                              ? fmt::format("Name it in a problem with check {{ reference: {} }}", quote(added.name()))
                              : "Jobs of the same problem are now checked against it";
  session.console().result(spec::to_json(added),
                           printable(fmt::format("Added the reference {} ({}). {}", quote(added.name()),
                                                 fmt::join(added.fields(), ", "), use)));
  return Exit::kDone;
}

Exit list_references(Session& session) {
  const v1::ListReferencesResponse all = session.server().list_references();
  Rows rows = {{"NAME", "FIELDS", "FROM"}};
  for (const v1::Reference& reference : all.references()) {
    rows.push_back({reference.name(), fmt::to_string(fmt::join(reference.fields(), ", ")), origin_of(reference)});
  }
  session.console().result(spec::to_json(all), all.references().empty() ? "No references" : format_table(rows));
  return Exit::kDone;
}

Exit remove_reference(Session& session) {
  const v1::Reference removed = session.server().remove_reference(session.options().name);
  session.console().result(spec::to_json(removed), "Removed the reference " + quote(removed.name()));
  return Exit::kDone;
}

Exit compare(Session& session) {
  const Options& options = session.options();
  if (!(options.tolerance >= 0) || std::isinf(options.tolerance))
    refuse("--tolerance: {} is not a number from 0 up", options.tolerance);
  FieldSet answer = open_operand(session, options.first);
  FieldSet reference = open_operand(session, options.second);
  adopt_name(options.second, reference, answer);
  adopt_name(options.first, answer, reference);
  const spec::Judgement judgement = within(fmt::format("{} against {}", options.first, options.second),
                                           [&] { return spec::judge(answer, reference, options.tolerance); });
  const nlohmann::json result = {{"verdict", v1::Job::Verdict_Name(judgement.verdict)},
                                 {"check", nlohmann::json::parse(spec::to_json(judgement.check))}};
  session.console().result(result.dump(1), describe_check(judgement.check));
  return judgement.verdict == v1::Job::PASSED ? Exit::kDone : Exit::kMismatch;
}

}  // namespace sim::simctl
