#include "kernels/ranks/exchange.h"

namespace sim {
namespace {

// The parts of a rank's needs that another has.
std::vector<Image> met_by(const Cuboid& has, const std::vector<Image>& needs) {
  std::vector<Image> met;
  for (const auto& [there, in_grid] : needs) {
    const Cuboid part = in_grid.overlap(has);
    if (!part.empty()) met.push_back({part.seen_from(in_grid.seen_from(there.first).first), part});
  }
  return met;
}

std::vector<Image> needs_of(const Demand& demand, int rank) {
  std::vector<Image> all;
  for (const Cuboid& need : demand.needs(rank)) {
    const std::vector<Image> images = images_of(need, demand.cells);
    all.insert(all.end(), images.begin(), images.end());
  }
  return all;
}

bool is_one_run(const Cuboid& held, const Cuboid& part) {
  return held.index_of(part.position(part.count() - 1)) - held.index_of(part.first) == part.count() - 1;
}

}  // namespace

std::vector<Image> images_of(const Cuboid& cuboid, const Extent& period) {
  if (cuboid.empty()) return {};
  std::vector<Image> images = {{cuboid, cuboid}};
  for (int axis = 0; axis < 3; ++axis) {
    for (const auto& [there, in_grid] : std::exchange(images, {})) {
      for (int begin = cuboid.first.at(axis); begin < cuboid.end(axis);) {
        const int first = image_of(begin, period.at(axis), /*periodic=*/true);
        const int count = std::min(period.at(axis) - first, cuboid.end(axis) - begin);
        images.push_back({there.with(axis, begin, begin + count), in_grid.with(axis, first, first + count)});
        begin += count;
      }
    }
  }
  return images;
}

Exchange::Exchange(Ranks& ranks, const Demand& demand, Precision precision, int arrays)
    : ranks_(&ranks), precision_(precision), route_(ranks.carrier().open_route()) {
  const std::vector<Image> own_needs = needs_of(demand, ranks.rank());
  const Cuboid own = demand.has(ranks.rank());
  std::vector<std::vector<Cuboid>> given(ranks.count());
  std::vector<std::vector<Cuboid>> taken(ranks.count());
  for (int peer = 0; peer < ranks.count(); ++peer) {
    if (peer == ranks.rank()) continue;
    for (const Image& part : met_by(own, needs_of(demand, peer))) given[peer].push_back(part.in_grid);
    for (const Image& part : met_by(demand.has(peer), own_needs)) taken[peer].push_back(part.there);
  }
  source_ = make_side(demand.from, given, arrays);
  target_ = make_side(demand.to, taken, arrays);
  std::vector<Move> kept;
  for (const auto& [there, in_grid] : met_by(own, own_needs))
    kept.push_back({there.sides, Layout::in(demand.from, in_grid), Layout::in(demand.to, there)});
  kept_ = ranks.carrier().prepare(std::move(kept));
}

void Exchange::start(std::span<void* const> from, std::span<void* const> to, Way way) {
  if (ranks_ == nullptr) return;
  const Timer timer("send");
  way_ = way;
  address(source_, from);
  address(target_, to);
  const Side& leaving = way == Way::kThere ? source_ : target_;
  pack(leaving, Way::kThere);
  ranks_->start(*route_, leaving.messages, (way == Way::kThere ? target_ : source_).messages);
  for (std::size_t array = 0; array < from.size(); ++array) kept_({from[array], to[array], precision_, way});
}

void Exchange::finish() {
  if (ranks_ == nullptr) return;
  const Timer timer("receive");
  route_->finish();
  pack(way_ == Way::kThere ? target_ : source_, Way::kBack);
}

Exchange::Side Exchange::make_side(const Cuboid& held, const std::vector<std::vector<Cuboid>>& by_peer,
                                   int arrays) const {
  Side side;
  std::vector<Move> moves;
  std::int64_t buffered = 0;
  for (int peer = 0; peer < std::ssize(by_peer); ++peer) {
    const std::vector<Cuboid>& parts = by_peer[peer];
    if (parts.empty()) continue;
    if (arrays == 1 && parts.size() == 1 && is_one_run(held, parts[0])) {
      side.parcels.push_back({peer, false, held.index_of(parts[0].first), parts[0].count()});
      continue;
    }
    std::int64_t values = 0;
    for (const Cuboid& part : parts) {
      moves.push_back({part.sides, Layout::in(held, part), Layout::packed(buffered + values, part.sides)});
      moves.back().to.array = part.count();
      values += arrays * part.count();
    }
    side.parcels.push_back({peer, true, buffered, values});
    buffered += values;
  }
  side.buffer = ranks_->carrier().allocate(buffered * value_bytes(precision_));
  side.packing = ranks_->carrier().prepare(std::move(moves));
  return side;
}

void Exchange::address(Side& side, std::span<void* const> arrays) const {
  side.arrays.assign(arrays.begin(), arrays.end());
  side.messages.clear();
  for (const auto& [peer, buffered, start, values] : side.parcels) {
    std::byte* const base = buffered ? side.buffer.get() : static_cast<std::byte*>(arrays[0]);
    side.messages.push_back({peer, base + start * value_bytes(precision_), values * value_bytes(precision_)});
  }
}

void Exchange::pack(const Side& side, Way way) const {
  for (int index = 0; void* array : side.arrays) side.packing({array, side.buffer.get(), precision_, way, index++});
}

Exchange halo_exchange(const Subdomain& domain, int depth, Precision precision, Corners corners, int arrays) {
  if (!domain.is_split()) return {};
  const Partition& partition = domain.partition();
  const auto needs = [&](int rank) {
    const Cuboid own = partition.own(rank);
    const Cuboid all = partition.around(rank, depth);
    if (corners == Corners::kWith) return without(all, own);
    std::vector<Cuboid> faces;
    for (int axis = 0; axis < 3; ++axis) {
      for (const Cuboid& face : without(own.with(axis, all.first.at(axis), all.end(axis)), own)) faces.push_back(face);
    }
    return faces;
  };
  const auto has = [&](int rank) { return partition.own(rank); };
  return {domain.ranks(), {partition.cells(), has, needs, domain.held(), domain.held()}, precision, arrays};
}

}  // namespace sim
