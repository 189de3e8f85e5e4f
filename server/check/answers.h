#pragma once

#include "server/access/caller.h"
#include "server/daemon/parts.h"
#include "sim/v1/reference_service.pb.h"

namespace sim {

/// ReferenceService.CheckAnswer.
v1::CheckAnswerResponse check_answer(const Parts& parts, const Caller& caller, const v1::CheckAnswerRequest& request);

}  // namespace sim
