#pragma once

// Values as they appear in messages.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace sim {

/// At most `bytes` of UTF-8 text, cut between characters, and "..." if any was dropped.
std::string shorten(std::string_view text, std::size_t bytes);

/// With U+FFFD in place of bytes that are not UTF-8.
std::string as_utf8(std::string_view text);

/// With control characters escaped, so that a user's text cannot steer a terminal or forge a line of a log.
std::string printable(std::string_view text);

/// Of ASCII letters alone.
std::string lower_case(std::string text);

/// Without the white space at either end.
std::string trim(std::string_view text);

/// "1 job", "3 jobs".
std::string count_of(std::int64_t count, std::string_view noun);

/// Shortened, printable and in double quotes.
std::string quote(std::string_view text);

/// As an argument in a shell's command line.
std::string shell_word(const std::string& text);

/// "1.5 GiB".
std::string format_size(std::int64_t bytes);

/// "3.1 ms", "12.4 s", "5 min 03 s", "2 h 05 min".
std::string format_duration(double seconds);

/// "412 G", "1.25 M", "870".
std::string format_magnitude(double value);

}  // namespace sim
