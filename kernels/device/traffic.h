#pragma once

#include <cstdint>

#include "kernels/core/pulse.h"

namespace sim {

/// What a back end has been asked for. The CPU counts what would be a launch or a transfer on a GPU.
struct Traffic {
  std::int64_t launches = 0;
  std::int64_t transfers = 0;  ///< to or from the host; a reduction has one

  /// Every request passes here, so it is also the sign of life.
  void operator+=(const Traffic& more) {
    show_life();
    launches += more.launches;
    transfers += more.transfers;
  }

  Traffic operator-(const Traffic& earlier) const {
    return {launches - earlier.launches, transfers - earlier.transfers};
  }
};

}  // namespace sim
