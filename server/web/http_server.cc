#include "server/web/http_server.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/keyvalq_struct.h>
#include <event2/thread.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <spdlog/spdlog.h>

#include <condition_variable>
#include <csignal>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "kernels/core/fail.h"
#include "proto/tls/server_context.h"

namespace sim::web {
namespace {

constexpr int kHandlerThreads = 8;
constexpr std::size_t kMostWaiting = 1024;
constexpr int kMostHeaderBytes = 32 << 10;
constexpr int kSilenceSeconds = 60;

// The page runs only its own scripts, whatever a user's text might bring into it.
constexpr const char* kContentPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

std::string text_or_none(const char* text) { return text == nullptr ? "" : text; }

Request read_request(evhttp_request* exchange) {
  const evhttp_uri* uri = evhttp_request_get_evhttp_uri(exchange);
  evhttp_connection* connection = evhttp_request_get_connection(exchange);
  Request request;
  request.is_post = evhttp_request_get_command(exchange) == EVHTTP_REQ_POST;
  request.path = text_or_none(evhttp_uri_get_path(uri));
  request.host = text_or_none(evhttp_request_get_host(exchange));
  request.authorization = text_or_none(evhttp_find_header(evhttp_request_get_input_headers(exchange), "Authorization"));
  if (const SSL* secure = bufferevent_openssl_get_ssl(evhttp_connection_get_bufferevent(connection)))
    request.certificate = tls::client_certificate(*secure);
  char* peer = nullptr;
  std::uint16_t port = 0;
  evhttp_connection_get_peer(connection, &peer, &port);
  request.peer = fmt::format("{}:{}", text_or_none(peer), port);

  evkeyvalq query{};
  if (evhttp_parse_query_str(text_or_none(evhttp_uri_get_query(uri)).c_str(), &query) != 0)
    refuse("the query is not a list of NAME=VALUE");
  for (const evkeyval* pair = query.tqh_first; pair != nullptr; pair = pair->next.tqe_next)
    request.query[pair->key] = pair->value;
  evhttp_clear_headers(&query);
  return request;
}

// Also frees an exchange whose client has gone.
void reply(evhttp_request* exchange, const Response& response) {
  evkeyvalq* headers = evhttp_request_get_output_headers(exchange);
  evhttp_add_header(headers, "Content-Type", response.type.c_str());
  evhttp_add_header(headers, "Content-Security-Policy", kContentPolicy);
  evhttp_add_header(headers, "X-Content-Type-Options", "nosniff");
  evhttp_add_header(headers, "Cache-Control", "no-store");
  if (response.status == 401) evhttp_add_header(headers, "WWW-Authenticate", "Bearer");
  if (evhttp_request_get_command(exchange) != EVHTTP_REQ_HEAD)
    evbuffer_add(evhttp_request_get_output_buffer(exchange), response.body.data(), response.body.size());
  evhttp_send_reply(exchange, response.status, nullptr, nullptr);
}

event_base* new_event_base() {
  evthread_use_pthreads();
  event_set_log_callback([](int /*severity*/, const char* text) { spdlog::debug("libevent: {}", text); });
  event_base* base = event_base_new();
  if (base == nullptr) fail(Reason::kInternal, "cannot start the web page's event loop");
  return base;
}

}  // namespace

class HttpServer::Loop {
 public:
  Loop(const rpc::Address& address, const tls::Identity* identity, Handler handler)
      : handler_(std::move(handler)), tls_(identity == nullptr ? nullptr : tls::server_context(*identity)) {
    evhttp_set_allowed_methods(http_.get(), EVHTTP_REQ_GET | EVHTTP_REQ_HEAD | EVHTTP_REQ_POST);
    evhttp_set_max_headers_size(http_.get(), kMostHeaderBytes);
    evhttp_set_max_body_size(http_.get(), 0);
    evhttp_set_timeout(http_.get(), kSilenceSeconds);
    evhttp_set_bevcb(http_.get(), [](event_base*, void* loop) { return static_cast<Loop*>(loop)->connect(); }, this);
    evhttp_set_gencb(
        http_.get(), [](evhttp_request* exchange, void* loop) { static_cast<Loop*>(loop)->receive(exchange); }, this);
    listen(address);
    for (int count = 0; count < kHandlerThreads; ++count) handlers_.emplace_back([this] { answer_all(); });
    serving_ = std::jthread([this] { serve(); });
  }
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;

  ~Loop() {
    {
      const std::scoped_lock lock(mutex_);
      stopping_ = true;
    }
    arrived_.notify_all();
    handlers_.clear();
    event_base_loopexit(base_.get(), nullptr);
  }

  [[nodiscard]] int port() const { return port_; }

 private:
  struct Call {
    evhttp_request* exchange;  // for the serving thread alone
    Request request;
    Response response{};
  };

  void listen(const rpc::Address& address) {
    const std::string& host = address.host();
    const std::string bare_host = host.starts_with('[') ? host.substr(1, host.size() - 2) : host;
    evhttp_bound_socket* bound =
        evhttp_bind_socket_with_handle(http_.get(), bare_host.c_str(), std::stoi(address.port()));
    if (bound == nullptr)
      fail(Reason::kWrongState, "cannot serve the web page on {}: it is in use, or not permitted", address.text());
    const int socket = evhttp_bound_socket_get_fd(bound);
    const int on = 1;
    ::setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    sockaddr_in6 name{};  // which has its port where that of IPv4 has
    socklen_t size = sizeof name;
    ::getsockname(socket, reinterpret_cast<sockaddr*>(&name), &size);
    port_ = ntohs(name.sin6_port);
  }

  void serve() {
    sigset_t broken_pipe;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, nullptr);
    event_base_dispatch(base_.get());
  }

  bufferevent* connect() {
    // evhttp closes the socket, and with TLS that option frees the rest.
    bufferevent* connection = tls_ ? bufferevent_openssl_socket_new(base_.get(), -1, SSL_new(tls_.get()),
                                                                    BUFFEREVENT_SSL_ACCEPTING, BEV_OPT_CLOSE_ON_FREE)
                                   : bufferevent_socket_new(base_.get(), -1, 0);
    if (connection == nullptr) std::abort();  // or libevent would go on without TLS
    bufferevent_setwatermark(connection, EV_READ, 0, std::size_t{2} * kMostHeaderBytes);
    return connection;
  }

  void receive(evhttp_request* exchange) try {
    auto call = std::make_unique<Call>(Call{exchange, read_request(exchange)});
    std::unique_lock lock(mutex_);
    if (stopping_ || waiting_.size() == kMostWaiting) {
      lock.unlock();
      reply(exchange, {HTTP_SERVUNAVAIL, "text/plain", "the server is busy or stopping\n"});
      return;
    }
    waiting_.push_back(std::move(call));
    arrived_.notify_one();
  } catch (const std::exception& exception) {
    reply(exchange, {HTTP_BADREQUEST, "text/plain", exception.what()});
  }

  void answer_all() {
    while (std::unique_ptr<Call> call = next_call()) {
      call->response = handler_(call->request);
      const auto send = [](evutil_socket_t, short, void* made) {
        const std::unique_ptr<Call> answered(static_cast<Call*>(made));
        reply(answered->exchange, answered->response);
      };
      event_base_once(base_.get(), -1, EV_TIMEOUT, send, call.release(), nullptr);
    }
  }

  // Null once it is stopping and none waits.
  std::unique_ptr<Call> next_call() {
    std::unique_lock lock(mutex_);
    arrived_.wait(lock, [&] { return stopping_ || !waiting_.empty(); });
    if (waiting_.empty()) return nullptr;
    std::unique_ptr<Call> call = std::move(waiting_.front());
    waiting_.pop_front();
    return call;
  }

  Handler handler_;
  std::shared_ptr<SSL_CTX> tls_;
  std::unique_ptr<event_base, void (*)(event_base*)> base_{new_event_base(), event_base_free};
  std::unique_ptr<evhttp, void (*)(evhttp*)> http_{evhttp_new(base_.get()), evhttp_free};
  int port_ = 0;
  std::mutex mutex_;  // guards the two below
  std::deque<std::unique_ptr<Call>> waiting_;
  bool stopping_ = false;
  std::condition_variable arrived_;
  std::vector<std::jthread> handlers_;
  std::jthread serving_;  // last, so that it ends first
};

HttpServer::HttpServer(const rpc::Address& address, const tls::Identity* identity, Handler handler)
    : loop_(std::make_unique<Loop>(address, identity, std::move(handler))) {}

HttpServer::~HttpServer() = default;

int HttpServer::port() const { return loop_->port(); }

}  // namespace sim::web
