#include "kernels/ranks/contacts.h"

#include <map>

namespace sim {

Contacts contacts_of(const Subdomain& domain) {
  const Cuboid own = domain.own();
  std::map<int, Contact> by_peer;
  const auto add = [&](std::vector<int> Contact::* nodes, int axis, bool high) {
    const int outside = high ? own.end(axis) : own.first.at(axis) - 1;
    if (outside < domain.held().first.at(axis) || outside >= domain.held().end(axis)) return;
    const int inside = high ? outside - 1 : outside + 1;
    const int peer = domain.partition().owner_of(own.with(axis, outside, outside + 1).first);
    const int layer = nodes == &Contact::sends ? inside : outside;
    const Cuboid face = own.with(axis, layer, layer + 1);
    Contact& contact = by_peer.try_emplace(peer, Contact{peer, {}, {}}).first->second;
    for (std::int64_t cell = 0; cell < face.count(); ++cell)
      (contact.*nodes).push_back(static_cast<int>(domain.held().index_of(face.position(cell))));
  };
  // On a ring of two blocks, one peer is on both sides, and what it sends downwards comes from above.
  for (int side = 0; side < 6; ++side) {
    add(&Contact::sends, side / 2, side % 2 == 1);
    add(&Contact::receives, side / 2, side % 2 == 0);
  }
  Contacts contacts;
  for (auto& [peer, contact] : by_peer) contacts.push_back(std::move(contact));
  return contacts;
}

NodeExchange::Side::Side(Carrier& carrier, const Contacts& contacts, std::vector<int> Contact::* nodes) {
  std::vector<int> places;
  for (const Contact& contact : contacts) places.insert(places.end(), (contact.*nodes).begin(), (contact.*nodes).end());
  buffer = carrier.allocate(std::ssize(places) * value_bytes(Precision::kFloat64));
  packing = carrier.prepare(std::move(places));
  for (std::byte* next = buffer.get(); const Contact& contact : contacts) {
    const std::int64_t bytes = std::ssize(contact.*nodes) * value_bytes(Precision::kFloat64);
    if (bytes > 0) messages.push_back({contact.peer, next, bytes});
    next += bytes;
  }
}

NodeExchange::NodeExchange(Ranks& ranks, const Contacts& contacts)
    : ranks_(ranks),
      source_(ranks.carrier(), contacts, &Contact::sends),
      target_(ranks.carrier(), contacts, &Contact::receives),
      route_(ranks.carrier().open_route()) {}

void NodeExchange::run(double* from, double* to, Way way) {
  const Timer timer("exchange");
  if (way == Way::kBack) std::swap(from, to);
  const Side& leaving = way == Way::kThere ? source_ : target_;
  const Side& arriving = way == Way::kThere ? target_ : source_;
  leaving.packing({from, leaving.buffer.get(), Precision::kFloat64});
  ranks_.start(*route_, leaving.messages, arriving.messages);
  route_->finish();
  arriving.packing({to, arriving.buffer.get(), Precision::kFloat64, Way::kBack});
}

}  // namespace sim
