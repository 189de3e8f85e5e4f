#pragma once

// Between the API's messages and the types that the rest is written with.

#include <functional>
#include <string>
#include <vector>

#include "kernels/core/error.h"
#include "kernels/device/profiler.h"
#include "kernels/field/array.h"
#include "sim/v1/job.pb.h"

namespace sim::spec {

/// Refuses an unknown type, and a shape past the limits.
StoredArray from_message(const v1::Array& array);
v1::Array to_message(const StoredArray& array);

/// Arrays by name, as messages have them.
using ArrayMessages = google::protobuf::Map<std::string, v1::Array>;

FieldSet open_all(const ArrayMessages& arrays, const ArrayOpener& open_array);

Error from_message(const v1::Error& error);
v1::Error to_message(const Error& error);

/// Without its trace.
v1::Profile to_message(const Profile& profile);

bool is_finished(const v1::Job& job);
/// "job vrf6qtet" or "group vrf6qtet".
std::string title_of(const v1::Job& job);

/// With the proto's own field names, and with fields at their defaults.
std::string to_json(const google::protobuf::Message& message);

/// Visits a message and then every message within it, each with its dotted path. `visit` may change the message.
void walk(google::protobuf::Message& root,
          const std::function<void(google::protobuf::Message& message, const std::string& path)>& visit);

/// Visits each message of one type within `root`.
template <class Wanted, class Visit>
void for_each(google::protobuf::Message& root, const Visit& visit) {
  walk(root, [&](google::protobuf::Message& message, const std::string& path) {
    if (auto* wanted = dynamic_cast<Wanted*>(&message)) visit(*wanted, path);
  });
}

/// Every array that the message names by its digest, at any depth.
std::vector<StoredArray> arrays_in(const google::protobuf::Message& message);

/// What paths call an entry of a list: its `name`, or the one thing that it is `on`, or else its index.
std::string entry_name(const google::protobuf::Message& entry, int index);

/// The key of a map's entry, as text.
std::string key_of(const google::protobuf::Message& entry);

/// "path.name", or "name" at the root.
std::string path_to(const std::string& path, const std::string& name);

/// Refuses what protobuf's parsers let through: unknown fields and enum values, numbers that are not finite, and text
/// that is not UTF-8.
void check_well_formed(const google::protobuf::Message& message);

}  // namespace sim::spec
