#include "proto/toolkit/embedded.h"

#include "kernels/core/embed.h"

namespace sim::toolkit {

SIM_EMBED(toolkit_header, SIM_TOOLKIT_HEADER)
SIM_EMBED(toolkit_library, SIM_TOOLKIT_LIBRARY)

Files library_files() { return {{"gpucapi.h", toolkit_header()}, {"libgpucapi.a", toolkit_library()}}; }

}  // namespace sim::toolkit
