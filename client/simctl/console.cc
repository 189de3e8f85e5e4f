#include "client/simctl/console.h"

#include <sys/ioctl.h>
#include <unistd.h>
#include <nlohmann/json.hpp>

#include <cstdio>

#include "kernels/core/process.h"
#include "kernels/core/text.h"
#include "proto/spec/messages.h"

namespace sim::simctl {

Console::Console(bool json)
    : json_(json), interactive_(::isatty(STDERR_FILENO) == 1 && environment_variable("TERM") != "dumb") {}

int Console::columns() {
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

void Console::result(const std::string& json, const std::string& text) {
  const std::scoped_lock lock(mutex_);
  set_status_line("");
  if (std::exchange(has_result_, true)) return;
  const std::string& chosen = json_ ? json : text;
  std::fputs(chosen.c_str(), stdout);
  if (!chosen.empty() && !chosen.ends_with('\n')) std::fputc('\n', stdout);
  if (std::fflush(stdout) != 0) fail_with_errno("standard output");
}

void Console::result_text(const std::string& text) { result(nlohmann::json{{"text", text}}.dump(1), text); }

void Console::error(const Error& error) {
  const std::scoped_lock lock(mutex_);
  set_status_line("");
  note(std::string("simctl: ") + error.what());
  std::string record = spec::to_json(spec::to_message(error));
  record.pop_back();
  result("{\"error\": " + record + "}", "");
}

void Console::note(const std::string& line) {
  const std::scoped_lock lock(mutex_);
  draw(printable(as_utf8(line)) + "\n");
}

void Console::set_status_line(const std::string& line) {
  const std::scoped_lock lock(mutex_);
  status_line_ = interactive_ ? printable(line) : "";
  draw("");
}

void Console::draw(const std::string& above) {
  const char* erase = std::exchange(status_line_shown_, !status_line_.empty()) ? "\r\x1b[K" : "";
  std::fputs((erase + above + status_line_).c_str(), stderr);
}

}  // namespace sim::simctl
