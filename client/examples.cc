#include "client/examples.h"

#include <fmt/ranges.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/text_format.h>

#include <map>
#include <sstream>

#include "client/formats/problem_file.h"
#include "kernels/core/fail.h"
#include "kernels/core/process.h"
#include "kernels/core/text.h"
#include "proto/spec/spec.h"

namespace sim::client {
namespace {

namespace pb = google::protobuf;

constexpr std::int64_t kMostApiBytes = 16 << 20;
constexpr std::size_t kCommentColumns = 100;

std::string summary_in(const std::string& text) {
  const std::string line = text.substr(0, text.find('\n')) + " ";
  return line.starts_with("# ") ? trim(line.substr(2, line.find(". ") - 2)) : "";
}

std::string as_comment(const std::string& text, std::size_t indent) {
  std::string comment;
  std::string line;
  std::istringstream words(text);
  for (std::string word; words >> word; line += " " + word) {
    if (!line.empty() && line.size() + word.size() >= kCommentColumns) comment += std::exchange(line, {}) + "\n";
    if (line.empty()) line = std::string(indent, ' ') + (comment.empty() ? "#" : "#  ");
  }
  return comment + line + "\n";
}

// The API's comments on the fields that a text sets. The compiled messages lack them.
class FieldNotes {
 public:
  explicit FieldNotes(const std::string& text) {
    pb::FileDescriptorSet api;
    if (!api.ParseFromString(read_file(share_folder() / "simserve/api.binpb", kMostApiBytes)))
      fail(Reason::kFileError, "the installed api.binpb is damaged");
    for (const pb::FileDescriptorProto& file : api.file()) pool_.BuildFile(file);
    pb::TextFormat::Parser parser;
    pb::TextFormat::ParseInfoTree places;
    parser.WriteLocationsTo(&places);
    if (v1::Problem problem; parser.ParseFromString(text, &problem)) add(problem, places);
  }

  [[nodiscard]] std::string above(int line, std::size_t indent) const {
    std::string comments;
    for (auto note = notes_.lower_bound({line, 0}); note != notes_.lower_bound({line + 1, 0}); ++note)
      comments += as_comment(note->second, indent);
    return comments;
  }

 private:
  void add(const pb::Message& message, const pb::TextFormat::ParseInfoTree& places) {
    const pb::Reflection& values = *message.GetReflection();
    std::vector<const pb::FieldDescriptor*> fields;
    values.ListFields(message, &fields);
    for (const pb::FieldDescriptor* field : fields) {
      note(*field, places.GetLocation(field, field->is_repeated() ? 0 : -1));
      if (field->message_type() == nullptr || field->is_map()) continue;
      if (!field->is_repeated()) add(values.GetMessage(message, field), *places.GetTreeForNested(field, -1));
      for (int index = 0; field->is_repeated() && index < values.FieldSize(message, field); ++index)
        add(values.GetRepeatedMessage(message, field, index), *places.GetTreeForNested(field, index));
    }
  }

  // At its first place in the text. A section is best told by its type's comment, if its own only says when it is
  // needed.
  void note(const pb::FieldDescriptor& compiled, pb::TextFormat::ParseLocation place) {
    const pb::FieldDescriptor* field = pool_.FindFieldByName(compiled.full_name());
    if (field == nullptr) return;
    std::string comment = comment_on(*field);
    if (field->message_type() != nullptr &&
        (comment.empty() || comment.starts_with("Required") || comment.starts_with("Default")))
      comment = trim(comment_on(*field->message_type()) + " " + comment);
    const auto [first, is_new] = first_places_.emplace(field, std::pair{place.line, place.column});
    if (comment.empty() || first->second < std::pair{place.line, place.column}) return;
    notes_.erase(std::exchange(first->second, {place.line, place.column}));
    notes_[first->second] = fmt::format("{}: {}", field->name(), comment);
  }

  static std::string comment_on(const auto& declared) {
    pb::SourceLocation source;
    return declared.GetSourceLocation(&source) ? trim(source.leading_comments) : "";
  }

  pb::DescriptorPool pool_;
  std::map<const pb::FieldDescriptor*, std::pair<int, int>> first_places_;
  std::map<std::pair<int, int>, std::string> notes_;  // by line and column, from 0
};

std::string comment_on_unset_fields(const pb::Message& message, const std::string& name) {
  std::vector<const pb::FieldDescriptor*> set;
  message.GetReflection()->ListFields(message, &set);
  std::vector<std::string> unset;
  for (int index = 0; index < message.GetDescriptor()->field_count(); ++index) {
    const pb::FieldDescriptor* field = message.GetDescriptor()->field(index);
    const bool is_of_other_kinds = field->name() == "grid" || field->name() == "mesh" || field->name() == "time";
    if (std::ranges::count(set, field) == 0 && !is_of_other_kinds && field->real_containing_oneof() == nullptr)
      unset.emplace_back(field->name());
  }
  return unset.empty() ? "" : as_comment(fmt::format("{} also takes: {}.", name, fmt::join(unset, ", ")), 0);
}

}  // namespace

std::vector<Example> installed_examples() {
  std::vector<Example> examples;
  for (const fs::directory_entry& entry : fs::directory_iterator(share_folder() / "simserve/examples")) {
    const fs::path& file = entry.path();
    if (file.extension() != ".txtpb") continue;
    const v1::Problem problem = read_problem(file);
    examples.push_back({file.stem(), spec::kind_of(problem), !problem.check().reference().empty(),
                        summary_in(read_file(file, spec::kMaxProblemBytes)), file});
  }
  std::ranges::sort(examples, {}, [](const Example& example) { return std::tie(example.kind, example.name); });
  return examples;
}

Example find_example(const std::string& name) {
  static const std::map<std::string, std::string> kFirstOfKind = {
      {"advection", "rotating-disc"}, {"euler", "airfoil"},        {"incompressible_flow", "cavity"},
      {"molecular_dynamics", "melt"}, {"phase_field", "pfhub-1a"}, {"poisson", "conduction"},
      {"solidification", "dendrite"}, {"transport", "plume"}};
  const std::string wanted = kFirstOfKind.contains(name) ? kFirstOfKind.at(name) : name;
  for (const Example& example : installed_examples()) {
    if (example.name == wanted || example.file.filename() == wanted) return example;
  }
  fail(Reason::kNotFound, "there is no example or kind {}; `simctl example` lists them", quote(name));
}

std::string with_comments(const Example& example) {
  const std::string text = read_file(example.file, spec::kMaxProblemBytes);
  const FieldNotes notes(text);
  std::string commented;
  std::istringstream lines(text);
  int number = 0;
  bool follows_comment = false;  // other than the file's heading
  for (std::string line; std::getline(lines, line); commented += line + "\n") {
    const std::size_t indent = line.find_first_not_of(' ');
    const std::string comments = notes.above(number++, indent);
    if (!comments.empty() && indent == 0 && !follows_comment && !commented.ends_with("\n\n")) commented += "\n";
    follows_comment = line.starts_with('#') && commented.find("\n\n") != std::string::npos;
    commented += comments;
  }
  const v1::Problem problem = read_problem(example.file);
  const pb::FieldDescriptor* kind = v1::Problem::descriptor()->FindFieldByName(example.kind);
  return commented + "\n" +
         comment_on_unset_fields(v1::Problem::GetReflection()->GetMessage(problem, kind), example.kind) +
         comment_on_unset_fields(problem, "A problem") + "# docs/problems.md describes them all.\n";
}

}  // namespace sim::client
