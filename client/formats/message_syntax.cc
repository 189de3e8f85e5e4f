#include "client/formats/message_syntax.h"

#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/dynamic_message.h>
#include <google/protobuf/util/json_util.h>
#include <nlohmann/json.hpp>

#include <array>
#include <set>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "proto/spec/messages.h"
#include "proto/spec/text_format.h"

namespace sim::client {
namespace {

namespace pb = google::protobuf;

constexpr int kMaxDepth = 32;

// Only a message that was parsed by reflection still has its repeated map keys.
void refuse_repeated_keys(pb::Message& message) {
  std::set<std::string> entries;
  spec::walk(message, [&](const pb::Message& part, const std::string& path) {
    if (!part.GetDescriptor()->options().map_entry()) return;
    if (!entries.insert(path + spec::key_of(part)).second) refuse("{} is given twice", path);
  });
}

// Protobuf's JSON errors have no line, it merges repeated keys, and it reads a null in a map as 0.
void check_json_syntax(const std::string& text) {
  using Json = nlohmann::json;
  std::vector<std::set<std::string>> keys;
  std::array<std::string, kMaxDepth + 1> path;
  const auto watch_keys = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    if (depth > kMaxDepth) refuse("nested deeper than the limit of {}", kMaxDepth);
    if (event == Json::parse_event_t::object_start) keys.emplace_back();
    if (event == Json::parse_event_t::object_end) keys.pop_back();
    if (event == Json::parse_event_t::key && !keys.back().insert(parsed.get<std::string>()).second) {
      refuse("{} is given twice", quote(parsed.get<std::string>()));
    }
    if (event == Json::parse_event_t::key) path.at(depth) = parsed.get<std::string>();
    const bool in_map = depth > 1 && (path.at(depth - 1) == "map" || path.at(depth - 1) == "parameters");
    if (in_map && event == Json::parse_event_t::value && parsed.is_null())
      refuse("{} {} is null; give a number", path.at(depth - 1), quote(path.at(depth)));
    return true;
  };
  try {
    if (!Json::parse(text, watch_keys).is_object()) refuse("expected a JSON object");
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();  // "[json.exception.parse_error.101] parse error at line 1, ..."
    refuse("{}", shorten(message.substr(message.find(']') + 2), 400));
  }
}

}  // namespace

void parse_binary(const std::string& bytes, pb::Message& message) {
#if GOOGLE_PROTOBUF_VERSION < 4022000
  const pb::LogSilencer silence;
#endif
  pb::DynamicMessageFactory factory;
  const std::unique_ptr<pb::Message> reflected(factory.GetPrototype(message.GetDescriptor())->New());
  if (!reflected->ParseFromString(bytes) || !message.ParseFromString(bytes)) {
    refuse("truncated, or not a binary {}; a problem in text needs a name that ends in .txtpb", message.GetTypeName());
  }
  refuse_repeated_keys(*reflected);
}

void parse_text(const std::string& text, pb::Message& message) {
  spec::parse_text_format(text, message);
  refuse_repeated_keys(message);
}

void parse_json(const std::string& text, pb::Message& message) {
  check_json_syntax(text);
  if (const auto status = pb::util::JsonStringToMessage(text, &message); !status.ok()) {
    refuse("{}", shorten(std::string(status.message()), 400));
  }
}

}  // namespace sim::client
