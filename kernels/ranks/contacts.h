#pragma once

// Exchanges between graphs, whose nodes have numbers and no positions.

#include <memory>
#include <span>
#include <vector>

#include "kernels/ranks/ranks.h"
#include "kernels/ranks/subdomain.h"

namespace sim {

/// The nodes whose values go to another rank, and those that come from it, in an order that both share.
struct Contact {
  int peer;
  std::vector<int> sends;
  std::vector<int> receives;
};
using Contacts = std::vector<Contact>;

/// For the cells on either side of each cut, by their places in the subdomain's arrays.
Contacts contacts_of(const Subdomain& domain);

/// Brings the values of the nodes that it receives, in host memory.
template <class Values>
void share(Ranks& ranks, const Contacts& contacts, Values& values) {
  using Parcel = std::vector<typename Values::value_type>;
  std::vector<Parcel> given(contacts.size());
  std::vector<Parcel> taken(contacts.size());
  std::vector<Message> sends(contacts.size());
  std::vector<Message> receives(contacts.size());
  for (std::size_t index = 0; index < contacts.size(); ++index) {
    for (const int node : contacts[index].sends) given[index].push_back(values[node]);
    taken[index].resize(contacts[index].receives.size());
    sends[index] = Ranks::message_of(contacts[index].peer, std::span(given[index]));
    receives[index] = Ranks::message_of(contacts[index].peer, std::span(taken[index]));
  }
  ranks.trade(sends, receives);
  for (std::size_t index = 0; index < contacts.size(); ++index) {
    for (auto value = taken[index].begin(); const int node : contacts[index].receives) values[node] = *value++;
  }
}

/// The same again and again, in the device's memory. Borrows the ranks.
class NodeExchange {
 public:
  NodeExchange(Ranks& ranks, const Contacts& contacts);

  /// Queues it. Going back, it writes `from`.
  void run(double* from, double* to, Way way = Way::kThere);

 private:
  struct Side {
    Side(Carrier& carrier, const Contacts& contacts, std::vector<int> Contact::* nodes);

    Carrier::Memory buffer;
    Carrier::Copies packing;
    std::vector<Message> messages;
  };

  Ranks& ranks_;
  Side source_;
  Side target_;
  std::unique_ptr<Route> route_;
};

}  // namespace sim
