#pragma once

// Protobuf's three parsers, made strict. Each fills an empty message, or refuses with the place and the cause; none
// lets a repeated key through, where protobuf would keep the last.

#include <google/protobuf/message.h>

#include <string>

namespace sim::client {

void parse_binary(const std::string& bytes, google::protobuf::Message& message);
void parse_text(const std::string& text, google::protobuf::Message& message);
void parse_json(const std::string& text, google::protobuf::Message& message);

}  // namespace sim::client
