#pragma once

// Bodies for a back end's for_each.

#include <cstdint>

#include "kernels/core/portable.h"

namespace sim {

template <class Real>
struct Fill {
  Real value;
  Real* to;

  SIM_INLINE void operator()(std::int64_t index) const { to[index] = value; }
};

template <class From, class To = From>
struct Copy {
  const From* from;
  To* to;

  SIM_INLINE void operator()(std::int64_t index) const { to[index] = static_cast<To>(from[index]); }
};

}  // namespace sim
