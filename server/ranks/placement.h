#pragma once

#include <memory>
#include <set>
#include <string>

#include "kernels/ranks/ranks.h"
#include "sim/worker/v1/ranks.pb.h"

namespace sim {

/// A rank among those on its node.
struct NodePlace {
  int index = 0;
  int count = 1;
};

struct Placement {
  std::unique_ptr<Carrier> carrier;
  v1::Spread::Link link;
};

/// Takes this rank's device and threads for a LOAD, and binds it to the cores near any GPU. All ranks call it together.
Placement take_place(Network& network, NodePlace place, const worker::v1::RankOrder& load);

/// The cores of a list such as "0-3,8".
std::set<int> cores_in(const std::string& list);

}  // namespace sim
