#pragma once

#include <utility>

#include "kernels/core/portable.h"

namespace sim {

template <class Body, int... kIndices>
SIM_INLINE void call_with_each(const Body& body, std::integer_sequence<int, kIndices...> /*indices*/) {
  (body(kIndices), ...);
}

/// Calls `body(i)` for each i below kCount, with no loop, so that arrays stay in registers.
template <int kCount, class Body>
SIM_INLINE void unrolled(const Body& body) {
  call_with_each(body, std::make_integer_sequence<int, kCount>());
}

}  // namespace sim
