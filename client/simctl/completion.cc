#include "client/simctl/completion.h"

#include <fmt/format.h>

#include <future>
#include <thread>

#include "client/examples.h"
#include "client/local_daemon.h"
#include "client/simctl/commands.h"
#include "kernels/core/process.h"
#include "kernels/core/text.h"
#include "proto/cli/manual.h"

namespace sim::simctl {
namespace {

constexpr int kJobsToOffer = 50;
constexpr std::chrono::seconds kPatienceAtATab{2};

// Where the words so far have led.
struct Position {
  const CLI::App* app;
  const CLI::Option* open_option = nullptr;
  std::size_t arguments = 0;

  void pass(const std::string& word, Options& options) {
    if (const CLI::Option* option = std::exchange(open_option, nullptr)) {
      if (option->get_name() == "--server") options.server = word;
    } else if (const std::size_t equals = word.find('='); word.starts_with('-')) {
      open_option = app->get_option_no_throw(word.substr(0, equals));
      if (open_option != nullptr && cli::value_name(*open_option).empty()) open_option = nullptr;
      if (open_option != nullptr && equals != std::string::npos) pass(word.substr(equals + 1), options);
    } else {
      ++arguments;
      for (const CLI::App* command : cli::commands_of(*app)) {
        if (command->get_name() == word) *this = {command};
      }
    }
  }

  [[nodiscard]] const CLI::Option* next_argument() const {
    for (std::size_t passed = 0; const CLI::Option* option : cli::options_of(*app)) {
      if (option->get_positional() && (passed++ == arguments || option->get_expected_max() > 1)) return option;
    }
    return nullptr;
  }
};

void offer(Completion& completion, const std::string& word, const std::string& meaning = "") {
  if (word.starts_with(completion.typed))
    completion.lines += fmt::format("{}{}\t{}\n", completion.lead, printable(word), printable(meaning));
}

void offer_problem_fields(Completion& completion) {
  completion.kind = "parts";
  const google::protobuf::Descriptor* type = v1::Problem::descriptor();
  const std::string parents = completion.typed.substr(0, completion.typed.rfind('.') + 1);
  for (const std::string& name : CLI::detail::split(parents, '.')) {
    if (name.empty()) continue;
    const google::protobuf::FieldDescriptor* field = type->FindFieldByName(name);
    if (field == nullptr || field->is_repeated() || field->message_type() == nullptr) return;
    type = field->message_type();
  }
  for (int index = 0; index < type->field_count(); ++index) {
    const google::protobuf::FieldDescriptor& field = *type->field(index);
    offer(completion, fmt::format("{}{}{}", parents, field.name(), field.message_type() == nullptr ? '=' : '.'));
  }
}

// Such as "JOB|DIR" or "auto|cpu|gpu".
void offer_values(Completion& completion, const CLI::Option& option) {
  for (const std::string& name : CLI::detail::split(cli::value_name(option), '|')) {
    const bool is_operand = name == "A" || name == "B";
    if (!name.empty() && name == lower_case(name)) offer(completion, name);
    if (name == "DIR" && completion.kind != "files") completion.kind = "folders";
    if (name == "FILE" || name == "IN" || name == "OUT" || is_operand) completion.kind = "files";
    if (name == "JOB" || name == "GROUP" || is_operand) completion.with_jobs = true;
    if (name.starts_with("PATH=")) offer_problem_fields(completion);
    if (name == "SHELL") {
      for (const char* shell : {"bash", "zsh"}) offer(completion, shell);
    }
    if (name != "EXAMPLE") continue;
    for (const client::Example& example : client::installed_examples())
      offer(completion, example.name, example.summary);
  }
}

// A tab neither starts a daemon nor waits long for one.
v1::ListJobsResponse jobs_at_hand(Session& session) try {
  if (session.is_local() && !client::local_daemon_is_running()) return {};
  session.do_without_retries();
  std::packaged_task listing([&session] { return session.server().list(kJobsToOffer); });
  std::future<v1::ListJobsResponse> listed = listing.get_future();
  std::thread(std::move(listing)).detach();
  return listed.wait_for(kPatienceAtATab) == std::future_status::ready ? listed.get() : v1::ListJobsResponse();
} catch (const Error&) {
  return {};
}

}  // namespace

void plan_completion(const CLI::App& root, std::span<const std::string> words, Options& options) {
  Completion& completion = options.completion;
  Position position{&root};
  if (!words.empty()) {
    for (const std::string& word : words.first(words.size() - 1)) position.pass(word, options);
    completion.typed = words.back();
  }
  if (const std::size_t equals = completion.typed.find('=');
      completion.typed.starts_with("--") && equals != std::string::npos) {
    position.pass(completion.typed.substr(0, equals), options);
    completion.lead = completion.typed.substr(0, equals + 1);
    completion.typed.erase(0, equals + 1);
    if (position.open_option == nullptr) return;
  }
  const CLI::Option* argument = position.next_argument();
  if (position.open_option != nullptr) {
    offer_values(completion, *position.open_option);
  } else if (completion.typed.starts_with('-') || (argument == nullptr && cli::commands_of(*position.app).empty())) {
    for (const CLI::Option* option : cli::options_of(*position.app)) {
      if (!option->get_positional()) offer(completion, option->get_name(), option->get_description());
    }
  } else if (argument != nullptr) {
    offer_values(completion, *argument);
  } else {
    for (const CLI::App* command : cli::commands_of(*position.app))
      offer(completion, command->get_name(), command->get_description());
  }
}

Exit complete(Session& session) {
  Completion completion = session.options().completion;
  const v1::ListJobsResponse listed = completion.with_jobs ? jobs_at_hand(session) : v1::ListJobsResponse();
  for (const v1::Job& job : listed.jobs()) {
    // A shell would run anything else that a server sent.
    if (std::ranges::all_of(job.id(), [](unsigned char byte) { return std::isalnum(byte) != 0; }))
      offer(completion, job.id(), job.name() + ", " + lower_case(v1::Job::State_Name(job.state())));
  }
  session.console().result("{}", completion.kind + "\n" + completion.lines);
  return Exit::kDone;
}

Exit print_completion_script(Session& session) {
  const char* file =
      session.options().name == "bash" ? "bash-completion/completions/simctl" : "zsh/site-functions/_simctl";
  session.console().result_text(read_file(share_folder() / file, 1 << 20));
  return Exit::kDone;
}

}  // namespace sim::simctl
