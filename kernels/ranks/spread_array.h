#pragma once

// Between a whole field, which passes by in pieces, and the ranks' arrays. All ranks make each call and each read
// together. `values` lie in the device's memory.

#include <memory>

#include "kernels/field/array.h"
#include "kernels/ranks/subdomain.h"

namespace sim {

/// The most that a rank holds of a field that passes by.
constexpr std::int64_t kPieceBytes = 4 << 20;

/// Fills the array, with its halo, from a source that gives every rank the same.
void spread(ArraySource& whole, const Subdomain& domain, Precision precision, void* values);

/// The field that the ranks' own cells make up. Only rank 0 gets what is read. Borrows the values.
std::unique_ptr<ArraySource> collect(const Subdomain& domain, ArrayInfo info, const void* values);

}  // namespace sim
