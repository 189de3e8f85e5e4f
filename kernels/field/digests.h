#pragma once

#include <memory>
#include <string>

#include "kernels/field/array.h"

namespace sim {

/// Of the array's bytes.
std::string digest_of(ArraySource& source);

/// The same array, hashed while it is read from first to last. Unless it matches `digest`, the last read throws
/// kCorruptData with the `complaint`.
std::unique_ptr<ArraySource> verified(std::unique_ptr<ArraySource> source, std::string digest, std::string complaint);

}  // namespace sim
