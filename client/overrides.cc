#include "client/overrides.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <memory>
#include <sstream>

#include "client/formats/message_syntax.h"
#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "proto/spec/messages.h"
#include "proto/spec/text_format.h"

namespace sim::client {
namespace {

namespace pb = google::protobuf;

const pb::FieldDescriptor& field_named(const pb::Descriptor& type, const std::string& name) {
  const pb::FieldDescriptor* field = type.FindFieldByName(name);
  if (field == nullptr)
    refuse("{} has no field {}; its fields are {}", type.name(), quote(name), spec::list_fields(type));
  return *field;
}

// What a value of the field looks like.
std::string example_of(const pb::FieldDescriptor& field) {
  std::string one = "a whole number";
  if (field.cpp_type() == pb::FieldDescriptor::CPPTYPE_DOUBLE) one = "a number, such as 0.5 or 1e-3";
  if (field.cpp_type() == pb::FieldDescriptor::CPPTYPE_BOOL) one = "true or false";
  if (const pb::EnumDescriptor* choices = field.enum_type()) {
    one = "one of";
    for (int i = 1; i < choices->value_count(); ++i)
      one += fmt::format("{} {}", i > 1 ? "," : "", choices->value(i)->name());
  }
  return field.is_repeated() ? "a list [A, B], each " + one : one;
}

// Scripts pad numbers with zeros, which the text format would read as octal.
std::string without_padding(const std::string& numbers) {
  std::string plain;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const bool leading = plain.empty() || std::string_view("[, -").find(plain.back()) != std::string_view::npos;
    if (!leading || numbers[i] != '0' || std::isdigit(static_cast<unsigned char>(numbers[i + 1])) == 0)
      plain += numbers[i];
  }
  return plain;
}

void parse_value(const pb::FieldDescriptor& field, std::string value, pb::Message& holder) {
  if (field.enum_type() != nullptr) {
    std::ranges::transform(value, value.begin(),
                           [](unsigned char letter) { return static_cast<char>(std::toupper(letter)); });
  }
  if (field.message_type() == nullptr) value = without_padding(value);
  if (field.is_repeated() && !value.starts_with('[')) value = "[" + value + "]";
  try {
    parse_text(fmt::format("{}: {}", field.name(), value), holder);
  } catch (const Error& error) {
    if (field.message_type() == nullptr) refuse("expected {}", example_of(field));
    refuse("name one of its fields ({}), or give it whole in braces; {}", spec::list_fields(*field.message_type()),
           error.what());
  }
  std::vector<const pb::FieldDescriptor*> given;
  holder.GetReflection()->ListFields(holder, &given);
  if (std::ranges::count(given, &field) != std::ssize(given)) refuse("expected one value");
}

std::string without_ends(const std::string& text, char first, char last) {
  return text.size() >= 2 && text.front() == first && text.back() == last ? text.substr(1, text.size() - 2) : text;
}

// The lists of text are lists of names, which have no commas.
void set_text(pb::Message& message, const pb::FieldDescriptor& field, const std::string& value) {
  const pb::Reflection& access = *message.GetReflection();
  if (!field.is_repeated()) {
    access.SetString(&message, &field, without_ends(value, '"', '"'));
    return;
  }
  access.ClearField(&message, &field);
  std::istringstream names(trim(without_ends(value, '[', ']')));
  for (std::string name; std::getline(names, name, ',');)
    access.AddString(&message, &field, without_ends(without_ends(trim(name), '"', '"'), '\'', '\''));
}

void set_field(pb::Message& message, const pb::FieldDescriptor& field, const std::string& value) {
  if (field.cpp_type() == pb::FieldDescriptor::CPPTYPE_STRING) {
    set_text(message, field, value);
    return;
  }
  const std::unique_ptr<pb::Message> holder(message.New());
  parse_value(field, value, *holder);
  message.GetReflection()->ClearField(&message, &field);
  message.MergeFrom(*holder);
}

void set_entry(pb::Message& message, const pb::FieldDescriptor& map, const std::string& key, const std::string& value) {
  const std::unique_ptr<pb::Message> holder(message.New());
  pb::Message& entry = *holder->GetReflection()->AddMessage(holder.get(), &map);
  within("its key", [&] { set_field(entry, *map.message_type()->map_key(), key); });
  set_field(entry, *map.message_type()->map_value(), value);
  message.MergeFrom(*holder);
}

pb::Message& entry_named(pb::Message& message, const pb::FieldDescriptor& list, const std::string& name) {
  std::vector<std::string> names;
  for (int index = 0; index < message.GetReflection()->FieldSize(message, &list); ++index) {
    pb::Message& entry = *message.GetReflection()->MutableRepeatedMessage(&message, &list, index);
    if (names.emplace_back(spec::entry_name(entry, index)) == name) return entry;
  }
  refuse("{} has no entry {}; {}", list.name(), quote(name),
         names.empty() ? "it is empty, so set it whole"
                       : shorten(fmt::format("its entries are {}", fmt::join(names, ", ")), 400));
}

void set_path(pb::Message& message, const std::string& path, const std::string& value) {
  const std::size_t dot = path.find('.');
  const pb::FieldDescriptor& field = field_named(*message.GetDescriptor(), path.substr(0, dot));
  if (dot == std::string::npos) {
    set_field(message, field, value);
  } else if (field.is_map()) {
    set_entry(message, field, path.substr(dot + 1), value);
  } else if (field.message_type() != nullptr && !field.is_repeated()) {
    set_path(*message.GetReflection()->MutableMessage(&message, &field), path.substr(dot + 1), value);
  } else if (field.message_type() != nullptr) {
    const std::size_t next_dot = path.find('.', dot + 1);
    pb::Message& entry = entry_named(message, field, path.substr(dot + 1, next_dot - dot - 1));
    if (next_dot == std::string::npos) refuse("name one of its fields: {}", spec::list_fields(*field.message_type()));
    set_path(entry, path.substr(next_dot + 1), value);
  } else {
    refuse("{} has no fields; set it whole", field.name());
  }
}

}  // namespace

void apply_override(v1::Problem& problem, const std::string& assignment, const char* option) {
  within(fmt::format("{} {}", option, shorten(assignment, 120)), [&] {
    const std::size_t equals = assignment.find('=');
    if (equals == std::string::npos) refuse("expected PATH=VALUE, such as time.steps=100");
    set_path(problem, trim(assignment.substr(0, equals)), trim(assignment.substr(equals + 1)));
  });
}

}  // namespace sim::client
