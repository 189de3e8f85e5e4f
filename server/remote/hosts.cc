#include "server/remote/hosts.h"

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "kernels/core/version.h"
#include "proto/spec/resources.h"
#include "proto/spec/users.h"
#include "proto/tls/token.h"

namespace sim {
namespace {

constexpr std::size_t kMostHostTextBytes = 200;

std::string host_id_in(const std::string& worker_id) { return worker_id.substr(0, worker_id.find('.')); }

void check_join(const worker::v1::JoinRequest& request) {
  if (request.version() != version())
    refuse("the server is version {}, and this worker {}; run the server's", version(), quote(request.version()));
  spec::expect_plain_name(request.name(), "a host");
  if (request.process_key().empty() || request.process_key().size() > kMostHostTextBytes)
    refuse("process_key: give 1 to {} bytes", kMostHostTextBytes);
  if (request.devices().devices().empty()) refuse("devices: the host has none");
  std::set<std::string> ids;
  for (const v1::Device& device : request.devices().devices()) {
    spec::expect_plain_name(device.id(), "a device");
    if ((device.kind() != v1::Device::CPU && device.kind() != v1::Device::GPU) || device.memory_bytes() <= 0 ||
        device.name().size() > kMostHostTextBytes || !ids.insert(device.id()).second)
      refuse("devices: {} needs a kind, memory, a short name and an id of its own", device.id());
  }
}

std::string list_models(const worker::v1::DeviceList& devices) {
  std::map<std::string, int> counts;
  for (const v1::Device& device : devices.devices()) ++counts[printable(device.name())];
  std::vector<std::string> models;
  models.reserve(counts.size());
  for (const auto& [name, count] : counts) models.push_back(fmt::format("{} x {}", count, name));
  return fmt::to_string(fmt::join(models, ", "));
}

}  // namespace

std::string Hosts::address() const {
  const std::scoped_lock lock(mutex_);
  return address_;
}

void Hosts::set_address(const std::string& address) {
  const std::scoped_lock lock(mutex_);
  address_ = address;
}

worker::v1::JoinResponse Hosts::join(const WorkerPass& pass, const worker::v1::JoinRequest& request) {
  check_join(request);
  const std::scoped_lock lock(mutex_);
  expect_room(request);
  tokens_.claim(pass.name, request.process_key(), request.validate_only());
  worker::v1::JoinResponse response;
  if (request.validate_only()) return response;
  const auto is_same = [&](const Host& host) {
    return host.pass.name == pass.name && host.process_key == request.process_key();
  };
  for (const std::string& id : ids_where(is_same)) drop(id, "lost its connection", /*lost=*/false);

  const std::string name = unused_name(request.name());
  worker::v1::DeviceList devices = request.devices();
  for (v1::Device& device : *devices.mutable_devices()) device.set_host(name);
  Seat seat{.host_id = tls::random_hex(8), .allocated = pass.is_allocation()};
  if (seat.allocated) {
    seat.lifetime_seconds = static_cast<double>(pass.allocation_seconds);
    seat.nodes = std::clamp(request.nodes(), 1, spec::kMaxRanks);
  }
  queue_.add_host(seat, devices);
  hosts_[seat.host_id] = {pass, name, request.process_key(), devices.devices_size(),
                          request.has_idle_seconds() ? request.idle_seconds() : HUGE_VAL};
  if (seat.allocated) {
    standings_[pass.name].node = request.name();
    standings_[pass.name].devices.assign(devices.devices().begin(), devices.devices().end());
  }
  spdlog::info("host={} has joined with the token {}: {}", name, pass.name, list_models(devices));
  response.set_host_id(seat.host_id);
  response.set_silence_seconds(settings_.patience.silence_seconds);
  response.set_stall_seconds(settings_.patience.stall_seconds);
  response.set_stop_seconds(settings_.stop_seconds);
  return response;
}

worker::v1::CheckInResponse Hosts::check_in(const WorkerPass& pass, const worker::v1::CheckInRequest& request) {
  std::unique_lock lock(mutex_);
  const double idle_seconds = host_of(pass, request.host_id()).idle_seconds;
  lock.unlock();  // as the queue may be waiting for the disk
  HostNews news = queue_.look_at_host(request.host_id(), request.leaving(), idle_seconds);
  lock.lock();
  host_of(pass, request.host_id()).silent_seconds = 0;
  if (pass.is_allocation()) {
    Standing& standing = standings_[pass.name];
    standing.has_worked = standing.has_worked || news.has_worked;
    if (!news.last_exit.empty()) standing.last_exit = news.last_exit;
  }
  return std::move(news.order);
}

void Hosts::report(const WorkerPass& pass, const worker::v1::ReportWorkerRequest& request) {
  const std::string& id = request.worker_id();
  if (id.size() > kMostHostTextBytes) refuse("worker_id: the limit is {} bytes", kMostHostTextBytes);
  const std::scoped_lock lock(mutex_);
  Host& host = host_of(pass, host_id_in(id));
  if (request.has_started()) {
    if (host.workers.contains(id)) fail(Reason::kWrongState, "worker {} has started before", quote(id));
    queue_.worker_started(request.started().device_id(), id, request.started().pid(), host_id_in(id));
    host.workers.insert(id);
  } else if (request.has_ended()) {
    queue_.worker_ended(id, shorten(request.ended().how(), kMostHostTextBytes), request.ended().lost());
    host.workers.erase(id);
    collector_.collect_after(worker_holder(id));
  } else {
    queue_.worker_overdue(id);
  }
}

void Hosts::leave(const WorkerPass& pass, const std::string& host_id) {
  const std::scoped_lock lock(mutex_);
  static_cast<void>(host_of(pass, host_id));
  see_off(host_id, "has left", /*lost=*/false);
}

void Hosts::expect_worker(const WorkerPass& pass, const std::string& worker_id) {
  const std::scoped_lock lock(mutex_);
  static_cast<void>(host_of(pass, host_id_in(worker_id)));
}

std::vector<std::string> Hosts::names_with(const std::string& token_name) const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> names = ids_where([&](const Host& host) { return host.pass.name == token_name; });
  for (std::string& name : names) name = hosts_.at(name).name;
  std::ranges::sort(names);
  return names;
}

Standing Hosts::standing_of(const std::string& allocation) const {
  const std::scoped_lock lock(mutex_);
  const auto found = standings_.find(allocation);
  return found == standings_.end() ? Standing() : found->second;
}

void Hosts::revoke(const std::string& token_name) {
  const std::scoped_lock lock(mutex_);
  tokens_.remove(token_name);
  for (const std::string& id : ids_where([&](const Host& host) { return host.pass.name == token_name; }))
    drop(id, "had its token revoked", /*lost=*/false);
  standings_.erase(token_name);
}

void Hosts::tend() {
  const double seconds = std::min(since_tended_.lap(), kMostSecondsATick);
  const double patience = settings_.patience.silence_seconds;
  const std::scoped_lock lock(mutex_);
  for (auto& entry : hosts_) entry.second.silent_seconds += seconds;
  for (const std::string& id : ids_where([&](const Host& host) { return host.silent_seconds > patience; })) {
    try {
      see_off(id, fmt::format("was not heard from for {:g} s", patience), /*lost=*/true);
    } catch (const std::exception& exception) {
      spdlog::error("cannot give up a silent host yet: {}", printable(exception.what()));
      if (const auto host = hosts_.find(id); host != hosts_.end()) host->second.silent_seconds = 0;
    }
  }
}

Hosts::Host& Hosts::host_of(const WorkerPass& pass, const std::string& host_id) {
  const auto found = hosts_.find(host_id);
  if (found == hosts_.end() || found->second.pass.name != pass.name)
    fail(Reason::kWrongState, "the server has given this host up, or has restarted");
  return found->second;
}

// A node may have several allocations.
std::string Hosts::unused_name(const std::string& wanted) const {
  std::set<std::string_view> taken;
  for (const auto& entry : hosts_) taken.insert(entry.second.name);
  std::string name = wanted;
  for (int count = 2; taken.contains(name); ++count) name = fmt::format("{}+{}", wanted, count);
  return name;
}

void Hosts::expect_room(const worker::v1::JoinRequest& request) const {
  int devices = request.devices().devices_size();
  for (const auto& [id, host] : hosts_) devices += host.process_key == request.process_key() ? 0 : host.devices;
  if (const int most = settings_.limits.remote_devices(); devices > most)
    fail(Reason::kServerFull, "with this host, the server would be past its limit of {} devices on other hosts", most);
}

template <class Test>
std::vector<std::string> Hosts::ids_where(const Test& test) const {
  std::vector<std::string> ids;
  for (const auto& [id, host] : hosts_) {
    if (test(host)) ids.push_back(id);
  }
  return ids;
}

void Hosts::drop(const std::string& host_id, const std::string& how, bool lost) {
  queue_.remove_host(host_id, how, lost);
  const Host host = std::move(hosts_.extract(host_id).mapped());
  spdlog::log(lost ? spdlog::level::warn : spdlog::level::info, "host={} {}", host.name, how);
  for (const std::string& worker_id : host.workers) collector_.collect_after(worker_holder(worker_id));
}

// For good, if it is an allocation's.
void Hosts::see_off(const std::string& host_id, const std::string& how, bool lost) {
  if (const WorkerPass& pass = hosts_.at(host_id).pass; pass.is_allocation()) {
    tokens_.remove(pass.name);
    standings_[pass.name].departure = how;
  }
  drop(host_id, how, lost);
}

}  // namespace sim
