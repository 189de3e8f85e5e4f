#pragma once

// Bodies for a back end's for_each, and an end for its reductions.

#include <cstdint>

#include "kernels/core/portable.h"

namespace sim {

template <class Real>
struct Fill {
  static constexpr int kBytes = sizeof(Real);

  Real value;
  Real* to;

  SIM_INLINE void operator()(std::int64_t index) const { to[index] = value; }
};

template <class From, class To = From>
struct Copy {
  static constexpr int kBytes = sizeof(From) + sizeof(To);

  const From* from;
  To* to;

  SIM_INLINE void operator()(std::int64_t index) const { to[index] = static_cast<To>(from[index]); }
};

template <class Total>
struct Store {
  Total* to;

  SIM_INLINE void operator()(const Total& total) const { *to = total; }
};

template <class Total>
Store(Total*) -> Store<Total>;

}  // namespace sim
