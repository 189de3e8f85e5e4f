// simctl's helper for foreign formats. Their libraries would slow its every start, and can crash on a damaged file.
// client/simfiles_call.h has how it is called.

#include <unistd.h>

#include <sys/resource.h>
#include <clocale>
#include <cstdio>
#include <cstdlib>

#include "client/simfiles/hdf5.h"
#include "client/simfiles/readers.h"
#include "client/simfiles_call.h"
#include "kernels/core/fail.h"

namespace sim::simfiles {
namespace {

constexpr std::int64_t kSecondsToDecodeAnything = 60;
constexpr std::int64_t kSlowestBytesASecond = 4 << 20;

// A damaged file can also send a library round in circles.
void limit_time(std::int64_t bytes) {
  const auto seconds = static_cast<rlim_t>(kSecondsToDecodeAnything + bytes / kSlowestBytesASecond);
  const rlimit time{seconds, seconds};
  const rlimit none{0, 0};
  ::setrlimit(RLIMIT_CPU, &time);
  ::setrlimit(RLIMIT_CORE, &none);
}

void run(const std::vector<std::string>& words) {
  if (words.at(0) == "write-hdf5") {
    write_hdf5(words.at(1), stdin);
    return;
  }
  const std::int64_t most_bytes = std::stoll(words.at(2));
  client::ArrayChoice choice{.dataset = words.at(3)};
  if (!words.at(4).empty()) choice.top_first = words.at(4) == "top";
  for (const std::string& side : std::span(words).subspan(5)) choice.grid.push_back(std::stoll(side));
  limit_time(most_bytes + size_or_zero(words.at(1)));
  Spool spool(client::kSpoolDescriptor, most_bytes);
  decode(words.at(1), choice, spool);
}

}  // namespace
}  // namespace sim::simfiles

int main(int argc, char** argv) try {
  if (argc < 3) {
    std::fputs("simfiles is started by simctl; see `simctl --help`\n", stderr);
    return EXIT_FAILURE;
  }
  std::setlocale(LC_CTYPE, "C.UTF-8");  // NOLINT(concurrency-mt-unsafe): libarchive converts names to the locale's
  sim::simfiles::run({argv + 1, argv + argc});
  return EXIT_SUCCESS;
} catch (const std::exception& exception) {
  const sim::Error error = sim::as_error(exception);
  const std::string_view reason = sim::reason_name(error.reason());
  ::dprintf(sim::client::kReportDescriptor, "%.*s %s", static_cast<int>(reason.size()), reason.data(), error.what());
  std::_Exit(EXIT_FAILURE);  // HDF5 may not survive its own clean-up after an error
}
