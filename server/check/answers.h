#pragma once

#include "server/access/caller.h"
#include "server/api/services.h"
#include "sim/v1/reference_service.pb.h"

namespace sim {

/// ReferenceService.CheckAnswer.
v1::CheckAnswerResponse check_answer(const Parts& parts, const Caller& caller, const v1::CheckAnswerRequest& request);

}  // namespace sim
