#include "client/logins.h"

#include <fcntl.h>
#include <sys/file.h>

#include "client/formats/message_syntax.h"
#include "kernels/core/fail.h"
#include "kernels/core/process.h"
#include "proto/spec/messages.h"
#include "proto/spec/text_format.h"

namespace sim::client {
namespace {

// Empty if neither variable is set.
fs::path logins_file() {
  constexpr const char* kName = "simserve/logins.json";
  if (const auto config_home = environment_variable("XDG_CONFIG_HOME")) return fs::absolute(*config_home) / kName;
  if (const auto home = environment_variable("HOME")) return fs::absolute(*home) / ".config" / kName;
  return {};
}

}  // namespace

Logins read_logins() {
  constexpr std::int64_t kMostBytes = 16 << 20;
  Logins logins;
  if (const fs::path file = logins_file(); size_or_zero(file) > 0) {
    const std::string text = read_file(file, kMostBytes);
    try {
      parse_json(spec::as_text(text), logins);
    } catch (const Error&) {  // whose message could quote a token
      refuse("{}: it is damaged; remove it, and run `simctl login` again", file.string());
    }
  }
  return logins;
}

void change_logins(const std::function<void(Logins&)>& change) {
  const fs::path file = logins_file();
  if (file.empty()) refuse("neither XDG_CONFIG_HOME nor HOME is set, so a login cannot be kept");
  create_private_folder(file.parent_path());
  const Descriptor turn(file.parent_path(), O_RDONLY | O_DIRECTORY);
  ::flock(turn.get(), LOCK_EX);
  Logins logins = read_logins();
  change(logins);
  write_secret_file(file, spec::to_json(logins));
}

}  // namespace sim::client
