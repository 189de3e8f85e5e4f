#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "proto/tls/certificate.h"
#include "server/daemon/parts.h"
#include "server/web/http_server.h"
#include "server/web/sessions.h"
#include "sim/v1/server_service.pb.h"

namespace sim::web {

/// The web page, the calls behind it, and the metrics. It changes nothing on the server. Any thread may use it.
class Site {
 public:
  /// Serves at once if the settings have an address for it. `identity` is for one that needs TLS.
  Site(const Parts& parts, const tls::Identity& identity);

  /// For the log. Empty while it is off.
  [[nodiscard]] std::string url();

  [[nodiscard]] v1::WebLink create_link(const Caller& caller, const v1::CreateWebLinkRequest& request);

 private:
  // These two need mutex_.
  void serve(const rpc::Address& address, const tls::Identity* identity);
  [[nodiscard]] std::string url_for(const std::string& own_host) const;

  [[nodiscard]] Response answer(const Request& request);
  [[nodiscard]] Caller identify(const Request& request);

  Parts parts_;
  Sessions sessions_;
  // These are set before it serves.
  std::map<std::string, Response> files_;  // by path
  bool has_tls_ = false;
  bool is_open_ = false;  // to every user of this host

  std::mutex mutex_;  // guards the two below
  std::optional<rpc::Address> address_;
  std::optional<HttpServer> server_;  // last, so that it ends first
};

}  // namespace sim::web
