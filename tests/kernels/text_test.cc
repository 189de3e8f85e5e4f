#include "kernels/core/text.h"

#include "kernels/core/digest.h"
#include "tests/support/failures.h"

namespace sim::testing {
namespace {

TEST(Text, StaysTextOnATerminal) {
  EXPECT_EQ(printable("é\x1b[2J\n\xc2\x9b"), "é\\x1b[2J\\x0a\\u009b");
  EXPECT_EQ(printable("a\xe2\x80\xae"
                      "b\xe2\x80\xac\xe2\x80\xa8 –"),
            "a\\u202eb\\u202c\\u2028 –");
  EXPECT_EQ(shorten("aéé", 4), "aé...");
  EXPECT_EQ(as_utf8("caf\xe9!"), "caf\uFFFD!");
}

TEST(Text, GivesQuantitiesInFittingUnits) {
  EXPECT_EQ(format_size(3 << 29), "1.5 GiB");
  EXPECT_EQ(format_duration(0.00123), "1.23 ms");
  EXPECT_EQ(format_duration(0.9999), "1 s");
  EXPECT_EQ(format_duration(303), "5 min 03 s");
  EXPECT_EQ(format_magnitude(999.9e6), "1 G");
}

// xxHash's published value for no bytes.
TEST(Digest, IsXxh3AndNeverAPath) {
  EXPECT_EQ(Hasher().digest(), "xxh3-128:99aa06d3014798d86001c324468d497f");
  EXPECT_THAT(failure_of([] { digest_hex("xxh3-128:../../../../../../../etc/passwd1"); }), mentions("not a digest"));
}

// Long inputs take the CPU's widest vectors. The values are from xxHash's baseline code.
TEST(Digest, IsTheSameOnEveryCpu) {
  std::vector<std::byte> bytes(100'000);
  for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<std::byte>(i % 251);
  Hasher hasher;
  hasher.add_bytes(std::span(bytes).first(777));
  hasher.add_bytes(std::span(bytes).subspan(777));
  EXPECT_EQ(hasher.hex(), "54182c58bbb1337c42c23aeead96750d");
  EXPECT_EQ(checksum(bytes), 0x42c23aeead96750dU);
}

}  // namespace
}  // namespace sim::testing
