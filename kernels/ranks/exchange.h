#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "kernels/ranks/ranks.h"
#include "kernels/ranks/subdomain.h"

namespace sim {

/// Which rank has and which needs each part of a grid, in the grid's positions.
struct Demand {
  Extent cells;
  std::function<Cuboid(int rank)> has;                 ///< no two overlap
  std::function<std::vector<Cuboid>(int rank)> needs;  ///< past an end, an axis is taken as periodic
  Cuboid from;                                         ///< what this rank's arrays hold, on either side
  Cuboid to;
};

/// Brings each rank what it needs of the others' arrays, in one message a peer. Halos, transposes and the gathering of
/// coarse levels are all of this kind. Every rank that has or needs anything must take part. Borrows the ranks.
class Exchange {
 public:
  /// One that does nothing.
  Exchange() = default;
  Exchange(Ranks& ranks, const Demand& demand, Precision precision, int arrays = 1);

  /// As a Route's, with `from` and `to` in the device's memory. Going back, it writes `from`.
  void start(std::span<void* const> from, std::span<void* const> to, Way way = Way::kThere);
  void start(void* from, void* to, Way way = Way::kThere) { start({&from, 1}, {&to, 1}, way); }
  void finish();

  void run(void* from, void* to) {
    start(from, to);
    finish();
  }
  /// For a halo.
  void run(void* values) { run(values, values); }

 private:
  /// What passes between one of this rank's arrays and the other ranks.
  struct Side {
    struct Parcel {
      int peer;
      bool buffered;  // or it is one run of the array
      std::int64_t start;
      std::int64_t values;
    };

    std::vector<Parcel> parcels;
    Carrier::Memory buffer;
    Carrier::Copies packing;  // from the arrays to the buffer
    std::vector<void*> arrays;
    std::vector<Message> messages;
  };

  [[nodiscard]] Side make_side(const Cuboid& held, const std::vector<std::vector<Cuboid>>& by_peer, int arrays) const;
  void address(Side& side, std::span<void* const> arrays) const;
  void pack(const Side& side, Way way) const;

  Ranks* ranks_ = nullptr;
  Precision precision_{};
  Side source_;
  Side target_;
  Carrier::Copies kept_;  // what it needs of its own
  std::unique_ptr<Route> route_;
  Way way_ = Way::kThere;
};

enum class Corners : std::uint8_t { kWith, kWithout };

/// Renews the halo to that depth, from and to the same arrays.
Exchange halo_exchange(const Subdomain& domain, int depth, Precision precision, Corners corners = Corners::kWith,
                       int arrays = 1);

/// The part of a cuboid that lies in one period of a grid.
struct Image {
  Cuboid there;  ///< as the cuboid counts positions
  Cuboid in_grid;
};

std::vector<Image> images_of(const Cuboid& cuboid, const Extent& period);

}  // namespace sim
