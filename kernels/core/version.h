#pragma once

namespace sim {

/// Of Simserve, such as "0.1.0".
const char* version();

}  // namespace sim
