#include "client/formats/problem_file.h"

#include <google/protobuf/text_format.h>
#include <google/protobuf/util/json_util.h>

#include "client/formats/message_syntax.h"
#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "proto/spec/messages.h"
#include "proto/spec/spec.h"
#include "proto/spec/text_format.h"

namespace sim::client {
namespace {

enum class Format : std::uint8_t { kBinary, kText, kJson };

constexpr std::int64_t kMaxFileBytes = 4 * spec::kMaxProblemBytes;

Format format_of(const fs::path& path, const char* noun = "problem") {
  const std::string ending = lower_case(path.extension().string());
  if (ending == ".pb") return Format::kBinary;
  if (ending == ".txtpb" || ending == ".pbtxt" || ending == ".textproto") return Format::kText;
  if (ending == ".json") return Format::kJson;
  refuse("{}: a {} file's name ends in .txtpb, .pbtxt, .textproto, .json or .pb", path.string(), noun);
}

std::string serialise(const v1::Problem& problem, Format format) {
  std::string bytes;
  if (format == Format::kBinary) return problem.SerializeAsString();
  if (format == Format::kText) {
    google::protobuf::TextFormat::Printer printer;
    printer.SetUseShortRepeatedPrimitives(true);
    printer.SetUseUtf8StringEscaping(true);
    if (printer.PrintToString(problem, &bytes)) return bytes;
  } else {
    google::protobuf::util::JsonPrintOptions options;
    options.add_whitespace = true;
    options.preserve_proto_field_names = true;
    if (google::protobuf::util::MessageToJsonString(problem, &bytes, options).ok()) return bytes;
  }
  fail(Reason::kInternal, "cannot print the problem");
}

template <class Message>
Message read_message(const fs::path& path, const char* noun) {
  const std::string bytes = read_file(path, kMaxFileBytes);
  const Format format = format_of(path, noun);
  Message message;
  within(path.string(), [&] {
    switch (format) {
      case Format::kBinary: parse_binary(bytes, message); break;
      case Format::kText: parse_text(spec::as_text(bytes), message); break;
      case Format::kJson: parse_json(spec::as_text(bytes), message); break;
    }
    spec::check_well_formed(message);
    if (message.ByteSizeLong() == 0) refuse("the {} is empty", noun);
  });
  return message;
}

}  // namespace

v1::Problem read_problem(const fs::path& path) { return read_message<v1::Problem>(path, "problem"); }

v1::Contest read_contest(const fs::path& path) { return read_message<v1::Contest>(path, "contest"); }

void write_problem(const fs::path& path, const v1::Problem& problem) {
  write_file(path, serialise(problem, format_of(path)));
}

}  // namespace sim::client
