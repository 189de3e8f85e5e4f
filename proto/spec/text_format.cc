#include "proto/spec/text_format.h"

#include <fmt/ranges.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/text_format.h>

#include <utility>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"

namespace sim::spec {
namespace {

namespace pb = google::protobuf;
using Tokenizer = pb::io::Tokenizer;

/// Line and column, from 0.
using Place = std::pair<int, int>;

constexpr std::string_view kUnknownField = "\" has no field named";
constexpr std::string_view kUnknownChoice = "Unknown enumeration value";

struct FirstError : pb::io::ErrorCollector {
#if GOOGLE_PROTOBUF_VERSION >= 4022000
  void RecordError(int line, int column, absl::string_view message) override {
    note({line, column}, std::string(message));
  }
#else
  void AddError(int line, int column, const std::string& message) override { note({line, column}, message); }
#endif

  void note(Place where, const std::string& what) {
    if (!text.empty()) return;
    place = where;
    text = what;
  }

  Place place;
  std::string text;
};

[[noreturn]] void refuse_at(Place place, const std::string& cause) {
  refuse("line {}, column {}: {}", place.first + 1, place.second + 1, cause);
}

template <class Visit>
void for_each_token(const std::string& text, const Visit& visit) {
  pb::io::ArrayInputStream stream(text.data(), static_cast<int>(text.size()));
  FirstError reported_by_the_parser;
  Tokenizer tokenizer(&stream, &reported_by_the_parser);
  tokenizer.set_comment_style(Tokenizer::SH_COMMENT_STYLE);
  while (tokenizer.Next()) visit(tokenizer.current(), Place{tokenizer.current().line, tokenizer.current().column});
}

// The parser reports an unknown name once it has moved on to the next token, which may be lines later.
Place place_of(const FirstError& error, const std::string& text) {
  Place place = error.place;
  if (error.text.find(kUnknownField) == std::string::npos && !error.text.starts_with(kUnknownChoice)) return place;
  for_each_token(text, [&](const Tokenizer::Token& /*token*/, Place here) {
    if (here < error.place) place = here;
  });
  return place;
}

std::string hint_for(const std::string& message) {
  if (message.starts_with(kUnknownChoice)) return " Choices are in capitals.";
  if (message.ends_with(R"(found ".".)")) return " Write outer.inner: 1 as outer { inner: 1 }.";
  if (message.starts_with("Invalid escape")) return " Write a path with /, or a backslash as \\\\.";
  if (message.find("non ascii") != std::string::npos) return " Outside text, use plain quotes, spaces and minus signs.";
  // Message type "sim.v1.Grid" has no field named "cell".
  const std::size_t end = message.find(kUnknownField);
  if (end == std::string::npos) return "";
  const std::size_t start = message.find('"') + 1;
  const pb::Descriptor* type =
      pb::DescriptorPool::generated_pool()->FindMessageTypeByName(message.substr(start, end - start));
  return type == nullptr ? "" : " Its fields are " + list_fields(*type) + ".";
}

// The format says that 0100 is 64, and whoever typed it meant 100.
void refuse_octal(const Tokenizer::Token& token, Place place) {
  const std::string& digits = token.text;
  if (token.type != Tokenizer::TYPE_INTEGER || digits.front() != '0') return;
  if (digits.find_first_of("xX") == std::string::npos && digits.find_first_not_of('0') < digits.size() - 1)
    refuse_at(place, quote(digits) + " would be read as octal; leave out the leading zeros");
}

}  // namespace

std::string as_text(std::string bytes) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (bytes.starts_with(kByteOrderMark)) bytes.erase(0, kByteOrderMark.size());
  if (bytes.find('\0') != std::string::npos) refuse("not UTF-8 text (it may be UTF-16, or binary); save it as UTF-8");
  // Protobuf ends a comment only at "\n", and would take all that follows a bare "\r" as part of it.
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    if (bytes[i] == '\r' && bytes[i + 1] != '\n') bytes[i] = '\n';
  }
  return bytes;
}

void parse_text_format(const std::string& text, pb::Message& message) {
  FirstError error;
  pb::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  if (!parser.ParseFromString(text, &message) || !error.text.empty())
    refuse_at(place_of(error, text), shorten(error.text, 400) + hint_for(error.text));
  for_each_token(text, refuse_octal);
}

std::string list_fields(const pb::Descriptor& type) {
  std::vector<std::string> names(type.field_count());
  for (int i = 0; i < type.field_count(); ++i) names[i] = type.field(i)->name();
  return fmt::to_string(fmt::join(names, ", "));
}

}  // namespace sim::spec
