#include "client/simctl/operands.h"

#include "kernels/core/fail.h"
#include "kernels/field/npy.h"
#include "proto/spec/messages.h"

namespace sim::simctl {

bool names_a_job(const std::string& operand) {
  return !fs::exists(operand) && operand.size() == 8 &&
         operand.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789") == std::string::npos;
}

FieldSet open_operand(Session& session, const std::string& operand) {
  if (fs::is_directory(operand)) return open_npy_folder(operand);
  if (!names_a_job(operand)) {
    FieldSet fields;
    fields[fs::path(operand).stem().string()] = open_npy(operand);
    return fields;
  }
  const v1::Job job = session.server().get(operand);
  if (job.fields().empty())
    fail(Reason::kWrongState, "job {} is {}, and has no fields", operand, v1::Job::State_Name(job.state()));
  const rpc::RemoteArrays arrays = session.server().arrays().of(job.owner());
  return spec::open_all(job.fields(), [&](const StoredArray& array) { return arrays.open(array); });
}

}  // namespace sim::simctl
