#include "server/check/answers.h"

#include "server/access/users.h"
#include "server/check/checker.h"
#include "server/store/collector.h"

namespace sim {
namespace {

// The same refusal for a user who is not there as for a reference, so that it tells nothing of who is.
ReferenceId reference_named(const Parts& parts, const Caller& caller, const std::string& name) try {
  const std::size_t slash = name.find('/');
  if (slash == std::string::npos) return parts.references.resolve(caller.name, name);
  ReferenceId id{parts.users.get(name.substr(0, slash)).name(), name.substr(slash + 1)};
  (void)parts.references.get(id);
  return id;
} catch (const Error& error) {
  if (error.reason() != Reason::kNotFound) throw;
  fail(Reason::kNotFound, "there is no reference {}; see `simctl reference list`, or give another user's as USER/NAME",
       quote(name));
}

spec::Judgement judge_blindly(const FieldSet& answer, const FieldSet& reference, double tolerance) try {
  spec::Judgement judgement{spec::judge(answer, reference, tolerance).verdict, {}};
  judgement.check.set_message(spec::bare_check_line(judgement.verdict));
  return judgement;
} catch (const Error& error) {
  if (error.reason() != Reason::kInvalidInput) throw;
  refuse("the answer does not have the fields and shapes of the reference; ask its owner for them");
}

spec::Judgement compare(const Parts& parts, const Caller& caller, const v1::CheckAnswerRequest& request) {
  spec::check_well_formed(request);
  if (request.fields().empty()) refuse("fields: the answer has none");
  if (request.tolerance() < 0) refuse("tolerance: {} is negative", request.tolerance());
  const ReferenceId id = reference_named(parts, caller, request.reference());
  const bool blind = !id.owner.empty() && !caller.may_see(id.owner);
  if (blind && request.has_tolerance())
    fail(Reason::kPermissionDenied, "only {} may choose the tolerance for their private reference", id.owner);
  const double tolerance = request.has_tolerance()
                               ? request.tolerance()
                               : parts.references.get(id).tolerance.value_or(spec::kDefaultTolerance);
  const FieldSet reference = parts.references.open(id);
  FieldSet answer = open_fields(parts.arrays.of(caller.name), request.fields());
  if (answer.size() == 1 && reference.size() == 1) {
    auto field = answer.extract(answer.begin());
    field.key() = reference.begin()->first;
    answer.insert(std::move(field));
  }
  return (blind ? judge_blindly : spec::judge)(answer, reference, tolerance);
}

}  // namespace

v1::CheckAnswerResponse check_answer(const Parts& parts, const Caller& caller, const v1::CheckAnswerRequest& request) {
  const spec::Judgement judgement = compare(parts, caller, request);
  for (const auto& entry : request.fields())
    parts.collector.collect_from_client(parts.arrays.of(caller.name), entry.second.digest());
  v1::CheckAnswerResponse response;
  response.set_verdict(judgement.verdict);
  *response.mutable_check() = judgement.check;
  response.mutable_check()->set_reference(request.reference());
  return response;
}

}  // namespace sim
