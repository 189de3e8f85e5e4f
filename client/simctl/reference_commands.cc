#include <fmt/ranges.h>

#include "client/simctl/commands.h"
#include "client/simctl/operands.h"
#include "client/simctl/reports.h"
#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "proto/spec/groups.h"
#include "proto/spec/messages.h"

namespace sim::simctl {
namespace {

std::string origin_of(const v1::Reference& reference) {
  if (reference.shipped()) return "shipped with Simserve";
  if (!reference.job_id().empty()) return "job " + reference.job_id();
  return reference.key().empty() ? "files" : "a job";
}

Exit add_references_of_group(Session& session, const v1::Job& group, v1::AddReferenceRequest request) {
  if (!spec::is_finished(group) || group.group().succeeded() == 0) {
    fail(Reason::kWrongState, "group {} is {}; references need one that has finished, with jobs that SUCCEEDED",
         group.id(), v1::Job::State_Name(group.state()));
  }
  v1::ListReferencesResponse added;
  for (const v1::Job& job : session.server().members(group.id())) {
    if (job.state() != v1::Job::SUCCEEDED) continue;
    request.set_name(session.options().name + "-" + spec::format_index(job.group_index(), group.group().last_index()));
    request.set_job_id(job.id());
    *added.add_references() = session.server().add_reference(request);
  }
  session.console().result(spec::to_json(added), fmt::format("Added {}, from {} on, one for each job that succeeded. "
                                                             "Jobs of the same problems are now checked against them",
                                                             count_of(added.references_size(), "reference"),
                                                             quote(added.references(0).name())));
  return Exit::kDone;
}

}  // namespace

Exit add_reference(Session& session) {
  const Options& options = session.options();
  v1::AddReferenceRequest request;
  request.set_name(options.name);
  request.set_replace(options.force);
  request.set_publish(options.publish);
  request.set_keep_private(options.keep_private);
  expect_tolerance(options);
  if (options.tolerance) request.set_tolerance(*options.tolerance);
  if (names_a_job(options.first)) {
    if (const v1::Job job = session.server().get(options.first); job.has_group())
      return add_references_of_group(session, job, request);
    request.set_job_id(options.first);
  } else {
    *request.mutable_fields() = upload_operand(session, options.first);
  }
  const v1::Reference added = session.server().add_reference(request);
  const std::string use = added.key().empty()
                              ? fmt::format("Name it in a problem with check {{ reference: {} }}", quote(added.name()))
                              : "Jobs of the same problem are now checked against it";
  session.console().result(
      spec::to_json(added),
      printable(fmt::format("{} the reference {} ({}). {}", options.publish ? "Published" : "Added",
                            quote(added.name()), fmt::join(added.fields(), ", "), use)));
  return Exit::kDone;
}

Exit list_references(Session& session) {
  const v1::ListReferencesResponse all = session.server().list_references();
  Rows rows = {{"NAME", "FIELDS", "FROM", "FOR"}};
  for (const v1::Reference& reference : all.references()) {
    rows.push_back({reference.name(), fmt::to_string(fmt::join(reference.fields(), ", ")), origin_of(reference),
                    reference.owner().empty() ? "everyone" : reference.owner()});
  }
  session.console().result(spec::to_json(all), all.references().empty() ? "No references" : format_table(rows));
  return Exit::kDone;
}

Exit remove_reference(Session& session) {
  const Options& options = session.options();
  v1::ListReferencesResponse removed;
  for (const std::string& name : options.names)
    *removed.add_references() = session.server().remove_reference(name, options.owner);
  const bool one = removed.references_size() == 1;
  session.console().result(one ? spec::to_json(removed.references(0)) : spec::to_json(removed),
                           "Removed " + (one ? "the reference " + quote(options.names.front())
                                             : count_of(removed.references_size(), "reference")));
  return Exit::kDone;
}

}  // namespace sim::simctl
