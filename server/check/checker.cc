#include "server/check/checker.h"

#include "kernels/core/text.h"
#include "proto/spec/messages.h"

namespace sim {

FieldSet open_fields(const ArrayStore& arrays, const ArrayMessages& fields) {
  FieldSet opened;
  for (const auto& entry : fields) opened[entry.first] = arrays.open(spec::from_message(entry.second));
  return opened;
}

void Checker::expect_checkable(const v1::Problem& problem, const spec::Spec& spec) const {
  const v1::Check& wanted = problem.check();
  if (wanted.skip() || wanted.reference().empty()) return;
  within("check.reference",
         [&] { spec::expect_comparable(spec.result_shapes(), references_.open(wanted.reference())); });
}

spec::Judgement Checker::check(const v1::Job& job, const ArrayMessages& answer) const {
  const v1::Check& wanted = job.problem().check();
  if (wanted.skip()) return spec::unchecked("the check was turned off");
  const auto name = wanted.reference().empty() ? references_.find(job.key()) : wanted.reference();
  if (!name)
    return spec::unchecked("no reference for this problem; `simctl reference add NAME " + job.id() + "` makes one");

  spec::Judgement judgement = within("cannot check against " + quote(*name), [&] {
    return spec::judge(open_fields(arrays_, answer), references_.open(*name),
                       wanted.has_tolerance() ? wanted.tolerance() : spec::kDefaultTolerance);
  });
  judgement.check.set_reference(*name);
  return judgement;
}

}  // namespace sim
