#include "client/formats/scanner.h"

#include <algorithm>

#include "kernels/core/fail.h"
#include "kernels/core/parse_number.h"
#include "kernels/core/text.h"

namespace sim::client {
namespace {

bool is_blank(char byte) { return byte == ' ' || byte == '\t'; }
bool is_line_end(char byte) { return byte == '\n' || byte == '\r'; }

std::string_view without_plus(std::string_view number) {
  return number.starts_with('+') && !number.starts_with("+-") ? number.substr(1) : number;
}

}  // namespace

Scanner::Scanner(std::string_view bytes, std::optional<char> comment) : bytes_(bytes), comment_(comment) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (bytes.starts_with(kByteOrderMark)) next_ = kByteOrderMark.size();
}

bool Scanner::find_word() {
  while (!line_has_more()) {
    if (next_ == bytes_.size()) return false;
    ++next_;
  }
  return true;
}

bool Scanner::line_has_more(bool past_comment) {
  while (next_ < bytes_.size() && is_blank(bytes_[next_])) ++next_;
  if (next_ < bytes_.size() && bytes_[next_] == comment_ && past_comment) skip_line();
  return next_ < bytes_.size() && !is_line_end(bytes_[next_]) && bytes_[next_] != comment_;
}

std::string_view Scanner::word() {
  if (!line_has_more()) return {};
  last_read_ = next_++;
  const auto ends_word = [&](char byte) {
    return is_blank(byte) || is_line_end(byte) || byte == '=' || byte == comment_;
  };
  if (bytes_[last_read_] != '=') {
    while (next_ < bytes_.size() && !ends_word(bytes_[next_])) ++next_;
  }
  return bytes_.substr(last_read_, next_ - last_read_);
}

std::int64_t Scanner::integer(std::string_view what) {
  const std::string_view text = word();
  if (const auto number = parse_number<std::int64_t>(without_plus(text))) return *number;
  refuse_word(text, what);
}

double Scanner::real(std::string_view what) {
  const std::string_view text = word();
  if (const auto number = parse_number<double>(without_plus(text))) return *number;
  std::string with_e = lower_case(std::string(without_plus(text)));
  std::ranges::replace(with_e, 'd', 'e');
  if (const auto number = parse_number<double>(with_e)) return *number;
  refuse_word(text, what);
}

std::string Scanner::rest_of_line() {
  const std::size_t first = next_;
  // Within a word, the comment character is a letter like any other.
  const auto at_comment = [&] { return bytes_[next_] == comment_ && next_ > 0 && is_blank(bytes_[next_ - 1]); };
  while (next_ < bytes_.size() && !is_line_end(bytes_[next_]) && !at_comment()) ++next_;
  const std::string_view text = bytes_.substr(first, next_ - first);
  skip_line();
  return trim(text);
}

std::string Scanner::whole_line() {
  last_read_ = next_;
  skip_line();
  return trim(last_word());
}

void Scanner::skip_line() {
  while (next_ < bytes_.size() && !is_line_end(bytes_[next_])) ++next_;
}

void Scanner::end_line() {
  if (line_has_more()) refuse_word(word(), "the end of the line");
  if (bytes_.substr(next_).starts_with("\r\n")) ++next_;
  if (next_ < bytes_.size()) ++next_;
}

std::string_view Scanner::binary(std::size_t count, std::string_view what) {
  is_binary_ = true;
  last_read_ = next_;
  if (count > bytes_.size() - next_) refuse("expected {}, but the file ends; it may be cut short", what);
  next_ += count;
  return bytes_.substr(last_read_, count);
}

void Scanner::refuse_word(std::string_view found, std::string_view what) const {
  if (!found.empty()) refuse("expected {}, not {}", what, quote(as_utf8(found.substr(0, 100))));
  refuse("expected {}, but the {}", what, next_ == bytes_.size() ? "file ends; it may be cut short" : "line ends");
}

std::string Scanner::place() const {
  if (is_binary_) return fmt::format("byte {}", last_read_);
  std::int64_t line = 1;
  for (std::size_t index = 0; index < last_read_; ++index)
    line += static_cast<int>(bytes_[index] == '\n' || (bytes_[index] == '\r' && bytes_[index + 1] != '\n'));
  return fmt::format("line {}", line);
}

}  // namespace sim::client
