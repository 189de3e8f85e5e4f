#pragma once

#include <google/protobuf/message.h>

#include <string>

namespace sim::spec {

/// A text file as editors save it, without its byte-order mark and lone carriage returns. Refuses UTF-16.
std::string as_text(std::string bytes);

/// Protobuf's text parser, with errors that point at their cause and say what to write.
void parse_text_format(const std::string& text, google::protobuf::Message& message);

/// "name, grid, time".
std::string list_fields(const google::protobuf::Descriptor& type);

}  // namespace sim::spec
