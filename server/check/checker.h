#pragma once

#include "proto/spec/messages.h"
#include "proto/spec/spec.h"
#include "proto/spec/verdict.h"
#include "server/store/array_stores.h"
#include "server/store/reference_store.h"

namespace sim {

using spec::ArrayMessages;

FieldSet open_fields(const ArrayStore& arrays, const ArrayMessages& fields);

/// Finds each job's reference and checks its answer, in the daemon, where no worker can alter the verdict.
class Checker {
 public:
  Checker(ArrayStores& arrays, ReferenceStore& references) : arrays_(arrays), references_(references) {}

  /// Before a job runs: refuses a named reference that is missing or does not fit.
  void expect_checkable(const v1::Job& job, const spec::Spec& spec) const;

  /// Throws if the job has a reference that cannot be used.
  [[nodiscard]] spec::Judgement check(const v1::Job& job, const ArrayMessages& answer) const;

 private:
  ArrayStores& arrays_;
  ReferenceStore& references_;
};

}  // namespace sim
