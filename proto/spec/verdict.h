#pragma once

#include <map>
#include <string>

#include "kernels/field/array.h"
#include "sim/v1/job.pb.h"

namespace sim::spec {

constexpr double kDefaultTolerance = 1e-3;

struct Judgement {
  v1::Job::Verdict verdict = v1::Job::UNCHECKED;
  v1::CheckResult check;
};

/// Refuses a reference that has a field which the answer lacks, or has with another shape.
void expect_comparable(const std::map<std::string, Shape>& answer, const FieldSet& reference);

/// Compares every field of the reference, which must have one, with the answer's.
Judgement judge(const FieldSet& answer, const FieldSet& reference, double tolerance);

/// For those who may not know the error.
std::string bare_check_line(v1::Job::Verdict verdict);

Judgement unchecked(const std::string& why);

}  // namespace sim::spec
