#include "proto/spec/job_results.h"

#include <set>

#include "kernels/core/fail.h"
#include "proto/spec/messages.h"
#include "proto/spec/spec.h"

namespace sim::spec {
namespace {

std::string source_of(const v1::JobResult& input) {
  return "job " + input.job() + (input.field().empty() ? "" : ", field " + input.field());
}

}  // namespace

std::vector<std::string> awaited_jobs(const v1::Problem& problem) {
  std::set<std::string> ids;
  v1::Problem copy = problem;
  for_each<v1::JobResult>(copy, [&](const v1::JobResult& input, const std::string& /*path*/) {
    if (!is_filled(input)) ids.insert(input.job());
  });
  return {ids.begin(), ids.end()};
}

void describe_result(v1::JobResult& input, const v1::Job& job) {
  const Spec spec = interpret(job.problem());
  const std::map<std::string, Shape> shapes = spec.stored_shapes();
  if (input.field().empty() && shapes.size() > 1)
    refuse("job {} has several fields; add `field`, such as \"{}\"", job.id(), shapes.begin()->first);
  const std::string name = input.field().empty() ? shapes.begin()->first : input.field();
  within("job " + job.id(), [&] { expect_field(name, shapes); });
  *input.mutable_array() =
      to_message(StoredArray{"", {spec.output.precision.value_or(spec.precision), shapes.at(name)}});
  input.mutable_array()->set_source(source_of(input));
}

bool is_filled(const v1::JobResult& input) {
  return !input.array().digest().empty() && input.array().source() == source_of(input);
}

void fill_results(v1::Problem& problem, const v1::Job& job) {
  for_each<v1::JobResult>(problem, [&](v1::JobResult& input, const std::string& /*path*/) {
    if (input.job() != job.id()) return;
    for (const auto& entry : job.fields()) {
      if (input.field().empty() || input.field() == entry.first) *input.mutable_array() = entry.second;
    }
    input.mutable_array()->set_source(source_of(input));
  });
}

v1::Problem without_result_arrays(v1::Problem problem) {
  for_each<v1::JobResult>(problem, [](v1::JobResult& input, const std::string& /*path*/) { input.clear_array(); });
  return problem;
}

}  // namespace sim::spec
