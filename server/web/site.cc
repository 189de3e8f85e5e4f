#include "server/web/site.h"

#include <spdlog/spdlog.h>

#include "kernels/core/process.h"
#include "proto/spec/messages.h"
#include "server/access/server_identity.h"
#include "server/access/users.h"
#include "server/api/failures.h"
#include "server/api/server_status.h"
#include "server/config/settings.h"
#include "server/queue/job_queue.h"
#include "server/web/metrics.h"
#include "server/web/queries.h"

namespace sim::web {
namespace {

constexpr const char* kJson = "application/json";

std::map<std::string, Response> read_page_files() {
  const std::map<std::string, std::string> types = {{".css", "text/css; charset=utf-8"},
                                                    {".html", "text/html; charset=utf-8"},
                                                    {".js", "text/javascript; charset=utf-8"},
                                                    {".svg", "image/svg+xml"}};
  std::map<std::string, Response> files;
  for (const fs::path& file : fs::directory_iterator(share_folder() / "simserve/page")) {
    if (const auto type = types.find(file.extension().string()); type != types.end()) {
      const std::string name = file.filename().string();
      files[name == "index.html" ? "/" : "/" + name] = {.type = type->second, .body = read_file(file, 1 << 20)};
    }
  }
  return files;
}

int http_status_for(Reason reason) {
  switch (reason) {
    case Reason::kInvalidInput: return 400;
    case Reason::kUnauthenticated: return 401;
    case Reason::kPermissionDenied: return 403;
    case Reason::kNotFound: return 404;
    case Reason::kServerFull: return 503;
    default: return 500;
  }
}

// Or a stranger's site could point its own name at 127.0.0.1, and read the page through a visitor's browser.
void expect_loopback_name(const Request& request) {
  if (!rpc::Address(request.host + ":0").is_loopback())
    fail(Reason::kPermissionDenied, "without TLS, the page answers only to localhost and loopback addresses");
}

}  // namespace

Site::Site(const Parts& parts, const tls::Identity& identity) : parts_(parts) {
  const std::optional<rpc::Address> address = web_address_of(parts.settings);
  if (!address) return;
  is_open_ = !needs_tls(parts.settings, *address);
  const std::scoped_lock lock(mutex_);
  serve(*address, is_open_ ? nullptr : &identity);
}

std::string Site::url() {
  const std::scoped_lock lock(mutex_);
  return url_for(host_name());
}

v1::WebLink Site::create_link(const Caller& caller, const v1::CreateWebLinkRequest& request) {
  const std::scoped_lock lock(mutex_);
  if (!server_) {
    if (!request.start() || caller.name != spec::kLocalUser)
      fail(Reason::kWrongState, "the server's web page is off; its admin starts it with `simserve --web HOST:PORT`");
    serve(rpc::Address("127.0.0.1:0"), nullptr);
    spdlog::info("the web page is at {}", url_for(""));
  }
  v1::WebLink link;
  link.set_url(url_for(request.host().empty() ? host_name() : request.host()));
  link.set_ticket(sessions_.issue_ticket(caller));
  if (const std::optional<tls::Certificate> own = has_tls_ ? own_certificate(parts_.settings) : std::nullopt)
    link.set_own_certificate(own->fingerprint());
  return link;
}

void Site::serve(const rpc::Address& address, const tls::Identity* identity) {
  files_ = read_page_files();
  has_tls_ = identity != nullptr;
  address_.emplace(address.text());
  server_.emplace(address, identity, [this](const Request& request) -> Response {
    try {
      return answer(request);
    } catch (const std::exception& exception) {
      const Error error = end_call(exception, request.peer);
      return {http_status_for(error.reason()), kJson, spec::to_json(spec::to_message(error))};
    }
  });
}

std::string Site::url_for(const std::string& own_host) const {
  if (!server_ || !address_) return "";
  return fmt::format("{}://{}:{}/", has_tls_ ? "https" : "http",
                     address_->is_any_interface() ? own_host : address_->host(), server_->port());
}

Response Site::answer(const Request& request) {
  if (!has_tls_) expect_loopback_name(request);
  if (const auto file = files_.find(request.path); file != files_.end() && !request.is_post) return file->second;
  const Caller caller = identify(request);
  const Activity::Call call(parts_.activity);
  if (request.is_post && request.path == "/sign-in") return {.type = "text/plain", .body = sessions_.open(caller)};
  if (request.is_post && request.path == "/sign-out") {
    sessions_.close(bearer_token(request.authorization));
    return {.type = "text/plain", .body = ""};
  }
  if (request.is_post) fail(Reason::kNotFound, "nothing can be posted to {}", quote(request.path));
  if (request.path == "/metrics") {
    return {.type = "text/plain; version=0.0.4; charset=utf-8",
            .body = format_metrics(status_for(parts_, caller), parts_.queue.totals())};
  }
  return {.type = kJson, .body = answer_query(parts_, caller, request)};
}

// In the order that the API's calls have.
Caller Site::identify(const Request& request) {
  if (!request.authorization.empty()) {
    const std::string secret = bearer_token(request.authorization);
    const bool is_ours = Sessions::is_ticket(secret) || Sessions::is_session(secret);
    return is_ours ? parts_.users.as_now(sessions_.holder_of(secret)) : parts_.users.with_token(secret);
  }
  if (!request.certificate.empty()) return parts_.users.with_certificate(request.certificate);
  if (is_open_) return {.admin = true};
  fail(Reason::kUnauthenticated, "sign in with `simctl web`, or give a token or a client certificate");
}

}  // namespace sim::web
