#include "server/check/checker.h"

#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "proto/spec/messages.h"

namespace sim {
namespace {

FieldSet stored_part(FieldSet reference, const v1::Output& output) {
  if (!output.fields().empty())
    std::erase_if(reference, [&](const auto& entry) { return std::ranges::count(output.fields(), entry.first) == 0; });
  return reference;
}

}  // namespace

FieldSet open_fields(const ArrayStore& arrays, const ArrayMessages& fields) {
  return spec::open_all(fields, [&](const StoredArray& array) { return arrays.open(array); });
}

void Checker::expect_checkable(const v1::Job& job, const spec::Spec& spec) const {
  const v1::Problem& problem = job.problem();
  const v1::Check& wanted = problem.check();
  if (wanted.skip() || wanted.reference().empty()) return;
  within("check.reference", [&] {
    FieldSet reference = references_.open(references_.resolve(job.owner(), wanted.reference()));
    spec::expect_comparable(spec.result_shapes(), reference);
    if (stored_part(std::move(reference), problem.output()).empty()) refuse("it has none of output.fields");
  });
}

spec::Judgement Checker::check(const v1::Job& job, const ArrayMessages& answer) const {
  const v1::Check& wanted = job.problem().check();
  if (wanted.skip()) return spec::unchecked("the check was turned off");
  std::vector<std::string> names;
  for (const auto& entry : answer) names.push_back(entry.first);
  const std::optional<ReferenceId> id =
      wanted.reference().empty()
          ? references_.find(job.owner(), job.key(), names)
          : within("cannot check", [&] { return references_.resolve(job.owner(), wanted.reference()); });
  if (!id)
    return spec::unchecked("no reference for this problem; `simctl reference add NAME " + job.id() + "` makes one");

  spec::Judgement judgement = within("cannot check against " + quote(id->name), [&] {
    const FieldSet reference = stored_part(references_.open(*id), job.problem().output());
    if (reference.empty()) return spec::unchecked("the reference " + quote(id->name) + " has none of output.fields");
    return spec::judge(open_fields(arrays_.of(job.owner()), answer), reference,
                       wanted.has_tolerance() ? wanted.tolerance() : spec::kDefaultTolerance);
  });
  judgement.check.set_reference(id->name);
  return judgement;
}

}  // namespace sim
