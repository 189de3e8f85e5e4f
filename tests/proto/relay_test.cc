#include "proto/rpc/relay.h"

#include <gtest/gtest.h>

#include <atomic>
#include <random>

namespace sim::rpc {
namespace {

TEST(Relay, HandsOverEveryByteInOrderAndHoldsFewOfThem) {
  std::mt19937 random(5);
  std::string sent;
  std::string received;
  std::atomic<std::size_t> consumed = 0;
  Relay relay([&](std::int64_t offset, std::string& bytes) {
    EXPECT_EQ(offset, std::ssize(received));
    consumed = received.append(bytes).size();
  });
  std::string chunk;
  for (int count = 0; count < 200; ++count) {
    chunk.assign(random() % 4 == 0 ? 0 : random() % 300'000, static_cast<char>(count));
    const std::int64_t offset = std::ssize(sent);
    sent += chunk;
    relay.pass(offset, chunk);
    EXPECT_LT(sent.size() - consumed, 3 << 20);
  }
  relay.finish();
  EXPECT_TRUE(received == sent);
}

TEST(Relay, GivesTheProducerTheConsumersFailure) {
  for (const std::int64_t failing : {0, 10, 39}) {
    Relay relay([&](std::int64_t offset, std::string& /*bytes*/) {
      EXPECT_LE(offset, failing);
      if (offset == failing) throw std::range_error("full");
    });
    const auto produce = [&] {
      for (int offset = 0; offset < 40; ++offset) {
        std::string chunk(256 << 10, 'x');
        relay.pass(offset, chunk);
      }
      relay.finish();
    };
    EXPECT_THROW(produce(), std::range_error);
  }
}

}  // namespace
}  // namespace sim::rpc
