#include "kernels/core/version.h"

namespace sim {

const char* version() { return SIM_VERSION; }

}  // namespace sim
