#include "kernels/fft/transposition.h"

#include <algorithm>

namespace sim::fft {
namespace {

// More chunks hide more of the transfer, until their messages are so small that latency rules.
constexpr std::int64_t kMostChunks = 4;
constexpr std::int64_t kLeastMessageBytes = 16 << 10;

}  // namespace

Transposition::Transposition(const Slabs& slabs, Precision precision) : slabs_(slabs), precision_(precision) {
  const Cuboid all{{}, slabs.modes.whole().cells};
  const std::int64_t count = slabs.cells.ranks().count();
  const std::int64_t message_bytes = all.count() * value_bytes(precision) / (count * count);
  const auto wanted = static_cast<int>(std::clamp<std::int64_t>(message_bytes / kLeastMessageBytes, 1, kMostChunks));
  const int most_planes = divide_up(all.sides.at(last_axis_), static_cast<int>(count));
  const int size = 2 * divide_up(most_planes, 2 * wanted);  // even, as cuFFT needs real arrays aligned in pairs
  const auto planes_of = [&](int rank, int first, int most) {
    const Cuboid own = slabs.cells.own_of(rank);
    const int begin = own.first.at(last_axis_) + first;
    return all.with(last_axis_, begin, std::min(begin + most, own.end(last_axis_)));
  };
  for (int first = 0; first < most_planes; first += size) {
    const Demand demand{.cells = all.sides,
                        .has = [&](int rank) { return planes_of(rank, first, size); },
                        .needs = [&](int rank) { return std::vector{slabs.modes.own_of(rank)}; },
                        .from = planes_of(slabs.cells.rank(), 0, most_planes),
                        .to = slabs.modes.own()};
    chunks_.push_back(
        {first, demand.has(slabs.cells.rank()).sides.at(last_axis_), {slabs.cells.ranks(), demand, precision}});
  }
  if (Modes(slabs.cells.whole()).is_half_spectrum()) opposites_ = among_modes(&Transposition::opposites_for);
}

Exchange& Transposition::exchange_of_mirrors() {
  if (!mirrors_) mirrors_ = among_modes(&Transposition::mirrors_for);
  return *mirrors_;
}

Cuboid Transposition::mirrors_for(int rank) const {
  const Cuboid own = slabs_.modes.own_of(rank);
  return own.with(last_axis_ - 1, 1 - own.end(last_axis_ - 1), 1 - own.first.at(last_axis_ - 1));
}

Cuboid Transposition::opposites_for(int rank) const {
  const Cuboid own = slabs_.modes.own_of(rank);
  const bool has_nyquist = own.end(0) == slabs_.modes.whole().cells[0] && slabs_.cells.whole().cells[0] % 2 == 0;
  return mirrors_for(rank).with(0, has_nyquist ? -2 : 0, own.first[0] == 0 ? 2 : 0);
}

Exchange Transposition::among_modes(Cuboid (Transposition::*need)(int) const) const {
  const Subdomain& modes = slabs_.modes;
  return {modes.ranks(),
          {.cells = modes.whole().cells,
           .has = [&](int rank) { return modes.own_of(rank); },
           .needs = [&](int rank) { return std::vector{(this->*need)(rank)}; },
           .from = modes.own(),
           .to = (this->*need)(modes.rank())},
          precision_};
}

}  // namespace sim::fft
