#include <spdlog/spdlog.h>

#include <fstream>
#include <random>

#include "kernels/field/box.h"
#include "proto/spec/messages.h"
#include "server/queue/job_table.h"
#include "server/store/array_writer.h"
#include "server/store/quotas.h"
#include "tests/support/failures.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/values.h"

namespace sim::testing {
namespace {

using namespace std::chrono_literals;

struct Sample {
  explicit Sample(const Shape& shape, double first = 0) : values(value_count(shape)), array{"", {.shape = shape}} {
    std::iota(values.begin(), values.end(), first);
    Hasher hasher;
    hasher.add_bytes(bytes());
    array.digest = hasher.digest();
  }

  [[nodiscard]] std::span<const std::byte> bytes() const { return std::as_bytes(std::span(values)); }

  std::vector<double> values;
  StoredArray array;
};

void flip_bit(const fs::path& path, std::int64_t offset) {
  std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
  const int byte = file.seekg(offset).get();
  file.seekp(offset).put(static_cast<char>(byte ^ 1));
}

class Store : public ::testing::Test {
  void SetUp() override { spdlog::set_level(spdlog::level::off); }

 protected:
  void put(const Sample& sample, const std::string& holder = kClientsHolder, const std::string& owner = "local") {
    ArrayWriter writer(stores_.of(owner), sample.array);
    writer.append(0, sample.bytes());
    writer.commit(holder);
  }

  fs::path file_of(const char* shelf, const Sample& sample) {
    return data_.root() / shelf / "local" / digest_hex(sample.array.digest);
  }

  void add_job(const std::string& id, const Sample& input, const std::string& owner = "local") {
    v1::Job job;
    job.set_id(id);
    job.set_owner(owner);
    *job.mutable_problem()->mutable_advection()->mutable_ink()->mutable_array() = spec::to_message(input.array);
    table_.insert(job, "", {});
  }

  ScratchFolder folder_;
  DataFolder data_{folder_.path()};
  Database database_{data_.database()};
  ArrayStores stores_{data_};
  ArrayStore& arrays_ = stores_.of("local");
  Collector collector_{database_, stores_};
  JobTable table_{database_};
  Sample large_{{41, 50, 61}};  // four blocks, the last of them short
};

TEST_F(Store, CutsAnyBoxOutOfAnArray) {
  put(large_);
  std::mt19937 random(1);
  for (int trial = 0; trial < 40; ++trial) {
    Box box;
    for (const std::int64_t side : large_.array.info.shape) {
      const bool whole = random() % 2 == 0;
      box.start.push_back(whole ? 0 : std::uniform_int_distribution<std::int64_t>(0, side - 1)(random));
      box.count.push_back(whole ? side
                                : std::uniform_int_distribution<std::int64_t>(1, side - box.start.back())(random));
    }
    std::vector<double> expected;
    for (std::int64_t index = 0; index < value_count(box.count); ++index) {
      const Shape at = unravel(index, box.count);
      expected.push_back(
          static_cast<double>(((box.start[0] + at[0]) * 50 + box.start[1] + at[1]) * 61 + box.start[2] + at[2]));
    }
    ASSERT_EQ(all_values(*cut(arrays_.open(large_.array), box)), expected);
  }
  EXPECT_THAT(failure_of([&] { cut(arrays_.open(large_.array), {{41, 0, 0}, {1, 1, 1}}); }),
              mentions("not lie within"));
}

TEST_F(Store, NeverGivesOutAFlippedBit) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 10; ++trial) {
    put(large_);
    const std::int64_t offset = std::uniform_int_distribution<std::int64_t>(0, large_.array.info.bytes() - 1)(random);
    flip_bit(file_of("arrays", large_), offset);
    if (trial % 2 == 0) fs::remove(file_of("checksums", large_));
    std::array<std::byte, 1> byte{};
    EXPECT_THAT(failure_of([&] { arrays_.open_bytes(large_.array.digest).read(offset, byte); }),
                mentions("CORRUPT_DATA"));
    EXPECT_FALSE(arrays_.has(large_.array.digest));
    EXPECT_EQ(arrays_.damaged().size(), 1);
  }
}

TEST_F(Store, MakesDamagedChecksumsAgain) {
  put(large_);
  const std::string sums = read_file(file_of("checksums", large_), 1000);
  flip_bit(file_of("checksums", large_), 9);
  EXPECT_EQ(all_values(*arrays_.open(large_.array)), large_.values);
  EXPECT_EQ(read_file(file_of("checksums", large_), 1000), sums);
}

TEST_F(Store, GoesOnWithAnUploadFromAnyByteThatItHas) {
  ArrayWriter(arrays_, large_.array).append(0, large_.bytes().first(700'001));
  EXPECT_EQ(arrays_.received_bytes(large_.array.digest), 700'001);
  EXPECT_THAT(failure_of([&] { const ArrayWriter gap(arrays_, large_.array, 700'002); }), mentions("WRONG_STATE"));

  auto with_a_dead_link = std::make_unique<ArrayWriter>(arrays_, large_.array, 600'000);
  ArrayWriter writer(arrays_, large_.array, 333'333);
  writer.append(333'333, large_.bytes().subspan(333'333));
  writer.commit(kClientsHolder);
  EXPECT_EQ(all_values(*arrays_.open(large_.array)), large_.values);
  with_a_dead_link.reset();
  EXPECT_EQ(arrays_.received_bytes(large_.array.digest), 0);
}

TEST_F(Store, DropsAnUploadWhoseFirstPartWasDamaged) {
  ArrayWriter(arrays_, large_.array).append(0, large_.bytes().first(1000));
  flip_bit(file_of("uploads", large_), 5);
  ArrayWriter writer(arrays_, large_.array, 1000);
  writer.append(1000, large_.bytes().subspan(1000));
  EXPECT_THAT(failure_of([&] { writer.commit(kClientsHolder); }), mentions("CORRUPT_DATA"));
  EXPECT_EQ(arrays_.received_bytes(large_.array.digest), 0);
  EXPECT_FALSE(arrays_.has(large_.array.digest));
}

TEST_F(Store, KeepsAnArrayUntilItsLastJobIsDeleted) {
  put(large_, "worker");
  for (const char* id : {"first", "second"}) add_job(id, large_);
  collector_.collect_after("worker");
  EXPECT_EQ(collector_.ledger().used_bytes(), large_.array.info.bytes());
  for (const char* id : {"first", "second"}) {
    EXPECT_EQ(collector_.sweep(-1s), 0);
    EXPECT_TRUE(arrays_.has(large_.array.digest));
    table_.remove(table_.find(id).value_or(v1::Job()));
    collector_.collect_released();
  }
  EXPECT_FALSE(arrays_.has(large_.array.digest));
  EXPECT_FALSE(fs::exists(file_of("checksums", large_)));
  EXPECT_EQ(collector_.ledger().used_bytes(), 0);
}

TEST_F(Store, SweepsOnlyWhatIsOldUnusedAndNotHeld) {
  const Sample unused({3}, 1);
  const Sample held({3}, 2);
  const Sample arriving({3}, 3);
  put(unused);
  put(held, "worker");
  ArrayWriter(arrays_, large_.array).append(0, large_.bytes().first(10));
  const ArrayWriter open(arrays_, arriving.array);
  EXPECT_EQ(collector_.sweep(1h), 0);
  EXPECT_EQ(collector_.sweep(-1s), 2);
  EXPECT_FALSE(arrays_.has(unused.array.digest));
  EXPECT_EQ(arrays_.received_bytes(large_.array.digest), 0);
  EXPECT_TRUE(arrays_.has(held.array.digest));
  EXPECT_TRUE(fs::exists(file_of("uploads", arriving)));
}

TEST_F(Store, KeepsEachUsersCopyOfAnArrayApart) {
  put(large_, "worker");
  put(large_, "worker", "ada");
  add_job("job", large_);
  collector_.collect_after("worker");
  EXPECT_TRUE(arrays_.has(large_.array.digest));
  EXPECT_FALSE(stores_.of("ada").has(large_.array.digest));
  for (const char* name : {"", "..", "../local", "a/b", ".hidden"})
    EXPECT_THAT(failure_of([&] { (void)stores_.of(name); }), mentions("not a user's name"));
}

class Quota : public Store {
 protected:
  static constexpr std::int64_t kBlock = 4096;

  Quotas quotas_of(std::int64_t bytes, std::chrono::seconds grace = 1h) {
    const auto limit = [bytes](const std::string& owner) {
      return owner == "ada" ? std::optional(bytes) : std::nullopt;
    };
    return {stores_, collector_, references_, limit, grace};
  }

  std::string try_to_put(Quotas& quotas, const Sample& sample, const std::string& owner = "ada") {
    return failure_of([&] {
      const Quotas::Reservation room(quotas, owner, sample.array.info.bytes(), "an array", sample.array.digest);
      put(sample, kClientsHolder, owner);
    });
  }

  ReferenceStore references_{data_, database_, folder_.path() / "shipped"};
};

TEST_F(Quota, RefusesExactlyWhatDoesNotFitThroughAnyHistory) {
  Quotas quotas = quotas_of(20 * kBlock);
  std::mt19937 random(3);
  std::map<std::string, std::int64_t> blocks;
  std::int64_t used = 0;
  for (int turn = 0; turn < 150; ++turn) {
    if (random() % 3 == 0 && !blocks.empty()) {
      const auto gone = blocks.extract(blocks.begin());
      collector_.collect_from_client(stores_.of("ada"), gone.key());
      used -= gone.mapped();
      continue;
    }
    const auto size = static_cast<std::int64_t>(1 + random() % 6);
    const Sample sample({size * kBlock / 8 - 1}, turn);
    const bool fits = used + size <= 20;
    ASSERT_EQ(try_to_put(quotas, sample).starts_with("QUOTA_EXCEEDED"), !fits) << turn;
    if (fits) used += blocks[sample.array.digest] = size;
  }
  EXPECT_EQ(quotas.used_bytes("ada"), used * kBlock);
  EXPECT_EQ(try_to_put(quotas, large_, "bob"), "no error");
}

TEST_F(Quota, CountsWhatIsOnItsWayButLetsABrokenUploadGoOn) {
  const std::int64_t bytes = large_.array.info.bytes();
  Quotas quotas = quotas_of(bytes + 3 * kBlock);
  const Quotas::Reservation dead_link(quotas, "ada", bytes, "an array", large_.array.digest);
  ArrayWriter(stores_.of("ada"), large_.array).append(0, large_.bytes().first(700'000));
  EXPECT_THAT(try_to_put(quotas, Sample({4 * kBlock / 8})), mentions("QUOTA_EXCEEDED", "16.0 KiB", "ada has"));
  {
    const Quotas::Reservation again(quotas, "ada", bytes, "an array", large_.array.digest);
    EXPECT_THAT(try_to_put(quotas, large_), mentions("QUOTA_EXCEEDED"));
  }
  EXPECT_EQ(try_to_put(quotas, large_), "no error");
  EXPECT_EQ(quotas.used_bytes("ada"), size_on_disk(bytes));
}

TEST_F(Quota, MakesRoomFromUploadsThatNoJobUses) {
  Quotas quotas = quotas_of(2 * kBlock, -1s);
  const std::array samples = {Sample({3}, 1), Sample({3}, 2), Sample({3}, 3)};
  for (const Sample& sample : samples) {
    EXPECT_EQ(try_to_put(quotas, sample), "no error");
    if (&sample == samples.data()) add_job("job", sample, "ada");
  }
  EXPECT_TRUE(stores_.of("ada").has(samples[0].array.digest));
  EXPECT_FALSE(stores_.of("ada").has(samples[1].array.digest));

  EXPECT_THAT(quotas.lack_of_room("ada", kBlock, "a result"), mentions("a result would take 4.0 KiB"));
  quotas.relieve();
  EXPECT_EQ(quotas.lack_of_room("ada", kBlock, "a result"), "");
}

}  // namespace
}  // namespace sim::testing
