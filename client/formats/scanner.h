#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "kernels/core/error.h"

namespace sim::client {

/// A place in the bytes of a file of meshes or atoms, which it borrows. `what` names the value that is due, for the
/// refusal.
class Scanner {
 public:
  /// From a `comment` character on, a line is blank.
  explicit Scanner(std::string_view bytes, std::optional<char> comment = std::nullopt);

  /// Moves over blank lines to the next word, if there is one.
  bool find_word();
  /// A comment is no more, and is passed unless the caller wants to read it.
  [[nodiscard]] bool line_has_more(bool past_comment = true);
  [[nodiscard]] bool at_end() const { return next_ == bytes_.size(); }
  /// Empty at the end of the line. An equals sign is a word of its own.
  std::string_view word();
  /// If nothing has been passed since.
  [[nodiscard]] std::string_view last_word() const { return bytes_.substr(last_read_, next_ - last_read_); }
  std::int64_t integer(std::string_view what);
  /// Also as Fortran writes it.
  double real(std::string_view what);
  /// Moves to the end of the line, and returns what came before any comment, trimmed.
  std::string rest_of_line();
  /// The same, with any comment.
  std::string whole_line();
  void skip_line();
  /// Refuses another word, and moves to the first byte of the next line.
  void end_line();

  /// From then on, places are given in bytes.
  std::string_view binary(std::size_t count, std::string_view what);

  [[noreturn]] void refuse_word(std::string_view found, std::string_view what) const;

  /// Returns `action()`, and puts the place that it reached before the message of any Error.
  template <class Action>
  auto locate_errors(const Action& action) {
    try {
      return action();
    } catch (const Error& error) {
      throw Error(error.reason(), place() + ": " + error.what());
    }
  }

 private:
  [[nodiscard]] std::string place() const;

  std::string_view bytes_;
  std::optional<char> comment_;
  std::size_t next_ = 0;
  std::size_t last_read_ = 0;
  bool is_binary_ = false;
};

}  // namespace sim::client
