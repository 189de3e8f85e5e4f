#pragma once

#include <map>
#include <string>
#include <string_view>

namespace sim::toolkit {

/// By their names.
using Files = std::map<std::string, std::string_view>;

/// gpucapi.h and libgpucapi.a. The judge's are the same as the students': they hold no secret and no authority.
Files library_files();

}  // namespace sim::toolkit
