#include "proto/spec/verdict.h"

#include <fmt/ranges.h>

#include <optional>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "kernels/field/difference.h"

namespace sim::spec {
namespace {

std::string check_line(const Difference& difference, double tolerance) {
  if (difference.flaw == Difference::Flaw::kNotANumber) return "CHECK FAILED!! (Not a Number found)";
  if (difference.flaw == Difference::Flaw::kInfinity) return "CHECK FAILED!! (Infinity found)";
  return fmt::format("CHECK {} (max rel error = {:g})", difference.passes(tolerance) ? "OK" : "FAILED!!",
                     difference.max_relative_error);
}

Judgement describe(const std::string& field, const Difference& difference, double tolerance) {
  Judgement judgement{difference.passes(tolerance) ? v1::Job::PASSED : v1::Job::MISMATCH, {}};
  v1::CheckResult& check = judgement.check;
  check.set_message(check_line(difference, tolerance));
  check.set_tolerance(tolerance);
  check.set_field(as_utf8(field));
  if (difference.flaw == Difference::Flaw::kNone) {
    check.set_max_rel_error(difference.max_relative_error);
    check.set_rel_l2_error(difference.relative_l2_error);
  }
  for (const std::int64_t index : difference.worst_cell) check.add_worst_cell(static_cast<int>(index));
  check.set_answer_value(difference.answer);
  check.set_reference_value(difference.reference);
  return judgement;
}

}  // namespace

void expect_comparable(const std::map<std::string, Shape>& answer, const FieldSet& reference) {
  for (const auto& entry : reference) {
    const auto found = answer.find(entry.first);
    if (found == answer.end()) {
      std::vector<std::string> names;
      names.reserve(answer.size());
      for (const auto& [name, shape] : answer) names.push_back(name);
      refuse("the reference has a field {}, and the answer has only {}", quote(entry.first), fmt::join(names, ", "));
    }
    within(fmt::format("the answer's {} does not fit the reference", entry.first),
           [&] { expect_shape(found->second, entry.second->info().shape); });
  }
}

Judgement judge(const FieldSet& answer, const FieldSet& reference, double tolerance) {
  std::map<std::string, Shape> shapes;
  for (const auto& [name, values] : answer) shapes[name] = values->info().shape;
  expect_comparable(shapes, reference);

  const auto gravity = [](const Difference& difference) {
    return std::pair(difference.flaw, difference.max_relative_error);
  };
  std::optional<std::pair<std::string, Difference>> worst;
  for (const auto& entry : reference) {
    const Difference difference =
        within(entry.first, [&] { return measure_difference(*answer.at(entry.first), *entry.second); });
    if (!worst || gravity(difference) > gravity(worst->second)) worst = {entry.first, difference};
  }
  if (!worst) refuse("the reference has no fields");
  return describe(worst->first, worst->second, tolerance);
}

std::string bare_check_line(v1::Job::Verdict verdict) {
  return verdict == v1::Job::PASSED ? "CHECK OK" : "CHECK FAILED!!";
}

Judgement unchecked(const std::string& why) {
  Judgement judgement;
  judgement.check.set_message("UNCHECKED (" + why + ")");
  return judgement;
}

}  // namespace sim::spec
