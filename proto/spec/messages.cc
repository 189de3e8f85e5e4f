#include "proto/spec/messages.h"

#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/util/json_util.h>

#include <cmath>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"

namespace sim::spec {
namespace {

namespace pb = google::protobuf;

// Calls `use(field, index)` for each value that the message holds. The index of a singular field is -1.
void for_each_value(const pb::Message& message, const std::function<void(const pb::FieldDescriptor*, int)>& use) {
  std::vector<const pb::FieldDescriptor*> fields;
  message.GetReflection()->ListFields(message, &fields);
  for (const pb::FieldDescriptor* field : fields) {
    if (!field->is_repeated()) {
      use(field, -1);
      continue;
    }
    for (int index = 0; index < message.GetReflection()->FieldSize(message, field); ++index) use(field, index);
  }
}

void walk_from(pb::Message& message, const std::string& path,
               const std::function<void(pb::Message&, const std::string&)>& visit) {
  visit(message, path);
  const pb::Reflection& access = *message.GetReflection();
  for_each_value(message, [&](const pb::FieldDescriptor* field, int index) {
    if (field->cpp_type() != pb::FieldDescriptor::CPPTYPE_MESSAGE) return;
    pb::Message& inner =
        index < 0 ? *access.MutableMessage(&message, field) : *access.MutableRepeatedMessage(&message, field, index);
    std::string inner_path = path_to(path, std::string(field->name()));
    if (field->is_map()) {
      inner_path += "." + shorten(key_of(inner), 80);
    } else if (index >= 0) {
      inner_path += "." + shorten(entry_name(inner, index), 80);
    }
    walk_from(inner, inner_path, visit);
  });
}

void check_value(const pb::Message& message, const pb::FieldDescriptor* field, int index) {
  const pb::Reflection& access = *message.GetReflection();
  if (field->cpp_type() == pb::FieldDescriptor::CPPTYPE_DOUBLE) {
    const double value = index < 0 ? access.GetDouble(message, field) : access.GetRepeatedDouble(message, field, index);
    if (!std::isfinite(value)) refuse("{} is not a finite number", value);
  } else if (field->cpp_type() == pb::FieldDescriptor::CPPTYPE_ENUM) {
    const int value =
        index < 0 ? access.GetEnumValue(message, field) : access.GetRepeatedEnumValue(message, field, index);
    if (field->enum_type()->FindValueByNumber(value) == nullptr) refuse("{} is not one of its values", value);
  } else if (field->type() == pb::FieldDescriptor::TYPE_STRING) {
    const std::string text =
        index < 0 ? access.GetString(message, field) : access.GetRepeatedString(message, field, index);
    if (as_utf8(text) != text) refuse("the text is not UTF-8; save the file as UTF-8");
  }
}

}  // namespace

StoredArray from_message(const v1::Array& array) {
  if (array.type() != v1::Array::FLOAT32 && array.type() != v1::Array::FLOAT64) {
    refuse("the array's type must be FLOAT32 or FLOAT64");
  }
  const Precision precision = array.type() == v1::Array::FLOAT32 ? Precision::kFloat32 : Precision::kFloat64;
  const Shape shape(array.shape().begin(), array.shape().end());
  value_count(shape);
  return {array.digest(), {precision, shape}};
}

v1::Array to_message(const StoredArray& array) {
  v1::Array message;
  message.set_type(array.info.precision == Precision::kFloat32 ? v1::Array::FLOAT32 : v1::Array::FLOAT64);
  for (const std::int64_t side : array.info.shape) message.add_shape(static_cast<int>(side));
  message.set_digest(array.digest);
  return message;
}

FieldSet open_all(const ArrayMessages& arrays, const ArrayOpener& open_array) {
  FieldSet opened;
  for (const auto& entry : arrays) opened[entry.first] = open_array(from_message(entry.second));
  return opened;
}

Error from_message(const v1::Error& error) { return {reason_named(error.reason()), error.message()}; }

v1::Error to_message(const Error& error) {
  v1::Error message;
  message.set_reason(std::string(reason_name(error.reason())));
  message.set_message(as_utf8(error.what()));
  return message;
}

v1::Profile to_message(const Profile& profile) {
  v1::Profile message;
  message.set_peak_bytes_per_second(profile.peak_bytes_per_second);
  for (const auto& [name, depth, calls, seconds, bytes] : profile.timers) {
    v1::Profile::Timer& timer = *message.add_timers();
    timer.set_name(name);
    timer.set_depth(depth);
    timer.set_calls(calls);
    timer.set_seconds(seconds);
    timer.set_bytes(bytes);
  }
  return message;
}

bool is_finished(const v1::Job& job) { return job.state() != v1::Job::QUEUED && job.state() != v1::Job::RUNNING; }

std::string title_of(const v1::Job& job) { return (job.has_group() ? "group " : "job ") + job.id(); }

std::string to_json(const pb::Message& message) {
  pb::util::JsonPrintOptions options;
  options.add_whitespace = true;
  options.preserve_proto_field_names = true;
#if GOOGLE_PROTOBUF_VERSION >= 5026000
  options.always_print_fields_with_no_presence = true;
#else
  options.always_print_primitive_fields = true;
#endif
  std::string json;
  if (const auto status = pb::util::MessageToJsonString(message, &json, options); !status.ok()) {
    fail(Reason::kInternal, "cannot write JSON: {}", status.ToString());
  }
  return json;
}

void walk(pb::Message& root, const std::function<void(pb::Message&, const std::string&)>& visit) {
  walk_from(root, "", visit);
}

std::vector<StoredArray> arrays_in(const pb::Message& message) {
  const std::unique_ptr<pb::Message> copy(message.New());
  copy->CopyFrom(message);
  std::vector<StoredArray> arrays;
  for_each<v1::Array>(*copy, [&](const v1::Array& array, const std::string& /*path*/) {
    if (!array.digest().empty()) arrays.push_back(from_message(array));
  });
  return arrays;
}

std::string entry_name(const pb::Message& entry, int index) {
  const pb::Reflection& access = *entry.GetReflection();
  const pb::FieldDescriptor* name = entry.GetDescriptor()->FindFieldByName("name");
  const pb::FieldDescriptor* on = entry.GetDescriptor()->FindFieldByName("on");
  if (name != nullptr && access.HasField(entry, name)) return access.GetString(entry, name);
  if (on != nullptr && access.FieldSize(entry, on) == 1) return access.GetRepeatedString(entry, on, 0);
  return std::to_string(index);
}

std::string key_of(const pb::Message& entry) {
  const pb::FieldDescriptor* key = entry.GetDescriptor()->map_key();
  if (key->cpp_type() == pb::FieldDescriptor::CPPTYPE_STRING) return entry.GetReflection()->GetString(entry, key);
  return std::to_string(entry.GetReflection()->GetInt64(entry, key));
}

std::string path_to(const std::string& path, const std::string& name) {
  return path.empty() ? name : path + "." + name;
}

void check_well_formed(const pb::Message& message) {
  const std::unique_ptr<pb::Message> copy(message.New());
  copy->CopyFrom(message);
  walk(*copy, [](const pb::Message& part, const std::string& path) {
    if (const auto& unknown = part.GetReflection()->GetUnknownFields(part); !unknown.empty()) {
      refuse("{}unknown field number {} in {}; was it written for a newer version?", path.empty() ? "" : path + ": ",
             unknown.field(0).number(), part.GetDescriptor()->full_name());
    }
    const bool map_entry = part.GetDescriptor()->options().map_entry();
    for_each_value(part, [&](const pb::FieldDescriptor* field, int index) {
      within(map_entry ? path : path_to(path, std::string(field->name())), [&] { check_value(part, field, index); });
    });
  });
}

}  // namespace sim::spec
