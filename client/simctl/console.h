#pragma once

#include <mutex>
#include <string>

#include "kernels/core/error.h"

namespace sim::simctl {

/// All that simctl prints: one result on standard output, and notes and progress on standard error.
/// Any thread may use it.
class Console {
 public:
  explicit Console(bool json);

  [[nodiscard]] bool wants_json() const { return json_; }
  /// Whether standard error is a terminal, which can redraw a line.
  [[nodiscard]] bool interactive() const { return interactive_; }
  [[nodiscard]] static int columns();

  /// Prints whichever form was asked for. `text` must be safe to print.
  void result(const std::string& json, const std::string& text);
  /// The same for a result that is only text.
  void result_text(const std::string& text);
  /// A note and, with --json, the result. Only the first result is printed.
  void error(const Error& error);
  /// One line. Control characters are escaped.
  void note(const std::string& line);
  /// Replaces the line at the foot of the terminal; an empty one removes it.
  void set_status_line(const std::string& line);

 private:
  void draw(const std::string& above);

  bool json_;
  bool interactive_;
  std::recursive_mutex mutex_;  // guards all below
  std::string status_line_;
  bool status_line_shown_ = false;
  bool has_result_ = false;
};

}  // namespace sim::simctl
