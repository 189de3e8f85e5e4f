#include "server/web/sessions.h"

#include <algorithm>
#include <vector>

#include "proto/tls/token.h"

namespace sim::web {
namespace {

constexpr const char* kTicketPrefix = "ticket_";
constexpr const char* kSessionPrefix = "session_";
constexpr double kTicketSeconds = 300;
constexpr double kSessionSeconds = 12 * 3600;
constexpr std::size_t kMostGrantsOfAUser = 64;

}  // namespace

bool Sessions::is_ticket(const std::string& secret) { return secret.starts_with(kTicketPrefix); }

bool Sessions::is_session(const std::string& secret) { return secret.starts_with(kSessionPrefix); }

std::string Sessions::issue_ticket(const Caller& caller) { return grant(kTicketPrefix, {caller, kTicketSeconds}); }

std::string Sessions::open(const Caller& caller) { return grant(kSessionPrefix, {caller, kSessionSeconds}); }

Caller Sessions::holder_of(const std::string& secret) {
  const std::scoped_lock lock(mutex_);
  const auto found = grants_.find(tls::hash_token(secret));
  if (found == grants_.end() || found->second.unused.seconds() > found->second.lifetime_seconds)
    fail(Reason::kUnauthenticated, "{}",
         is_ticket(secret) ? "the link has been used, or has expired" : "the session has ended");
  found->second.unused.restart();
  Caller caller = found->second.caller;
  if (is_ticket(secret)) grants_.erase(found);
  return caller;
}

void Sessions::close(const std::string& secret) {
  const std::scoped_lock lock(mutex_);
  grants_.erase(tls::hash_token(secret));
}

std::string Sessions::grant(const char* prefix, Grant given) {
  std::string secret = prefix + tls::random_hex(20);
  const std::scoped_lock lock(mutex_);
  std::erase_if(grants_, [](const auto& old) { return old.second.unused.seconds() > old.second.lifetime_seconds; });
  std::vector<std::pair<double, std::string>> own;  // each with how long it has been unused
  for (const auto& [hash, old] : grants_) {
    if (old.caller.name == given.caller.name) own.emplace_back(old.unused.seconds(), hash);
  }
  if (own.size() == kMostGrantsOfAUser) grants_.erase(std::ranges::max(own).second);
  grants_.emplace(tls::hash_token(secret), std::move(given));
  return secret;
}

}  // namespace sim::web
