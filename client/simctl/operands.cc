#include "client/simctl/operands.h"

#include <cmath>

#include "client/formats/array_file.h"
#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "kernels/field/digests.h"
#include "kernels/field/npy.h"
#include "proto/spec/messages.h"

namespace sim::simctl {
namespace {

// FILE, or FILE:DATASET.
FieldSet open_file_operand(const std::string& operand) {
  const std::size_t colon = operand.rfind(':');
  const bool has_dataset = colon != std::string::npos && !fs::exists(operand) && fs::exists(operand.substr(0, colon));
  const fs::path file = has_dataset ? operand.substr(0, colon) : operand;
  const fs::path dataset = has_dataset ? operand.substr(colon + 1) : "";
  FieldSet fields;
  fields[has_dataset ? dataset.filename() : file.stem()] = client::ArrayFile(file, {.dataset = dataset}).open();
  return fields;
}

}  // namespace

bool names_a_job(const std::string& operand) {
  return !fs::exists(operand) && operand.size() == 8 &&
         operand.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789") == std::string::npos;
}

FieldSet open_operand(Session& session, const std::string& operand) {
  if (fs::is_directory(operand)) return open_npy_folder(operand);
  if (!names_a_job(operand)) return open_file_operand(operand);
  const v1::Job job = session.server().get(operand);
  if (job.fields().empty())
    fail(Reason::kWrongState, "job {} is {}, and has no fields", operand, v1::Job::State_Name(job.state()));
  const rpc::RemoteArrays arrays = session.server().arrays().of(job.owner());
  return spec::open_all(job.fields(), [&](const StoredArray& array) { return arrays.open(array); });
}

spec::ArrayMessages upload_operand(Session& session, const std::string& operand) {
  spec::ArrayMessages fields;
  for (const auto& [field, values] : open_operand(session, operand)) {
    const StoredArray array{digest_of(*values), values->info()};
    session.server().arrays().upload(*values, array.digest);
    fields[as_utf8(field)] = spec::to_message(array);
  }
  return fields;
}

void expect_tolerance(const Options& options) {
  if (const double tolerance = options.tolerance.value_or(0); !(tolerance >= 0) || std::isinf(tolerance))
    refuse("--tolerance: {} is not a number from 0 up", tolerance);
}

}  // namespace sim::simctl
