#pragma once

// For the files that implement Client.

#include <random>

#include "client/client.h"
#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "proto/rpc/calls.h"

namespace sim::client {

constexpr int kLargestPage = 500;

inline std::string random_request_id() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

template <class Request>
Request about_id(const std::string& id) {
  Request request;
  request.set_id(as_utf8(id));
  return request;
}

template <class Request>
Request about_name(const std::string& name) {
  Request request;
  request.set_name(as_utf8(name));
  return request;
}

template <class Method, class Request>
auto Client::call(Method method, const Request& request) const {
  decltype(rpc::call({}, method, request)) response;
  connection_.persist([&](const rpc::Channel& channel) { response = rpc::call(channel, method, request); });
  return response;
}

template <class Method, class Request>
auto Client::call_for_all_pages(Method method, Request request) const {
  request.set_page_size(kLargestPage);
  auto all = call(method, request);
  while (!all.next_page_token().empty()) {
    request.set_page_token(all.next_page_token());
    all.clear_next_page_token();
    all.MergeFrom(call(method, request));
  }
  return all;
}

}  // namespace sim::client
