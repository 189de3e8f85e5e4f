// The daemon as a service: round trips, durable jobs, transfers, TLS, and many jobs and watchers. It starts the real
// programs, with their data in a new folder under TMPDIR.

#include <CLI/CLI.hpp>

#include <future>
#include <latch>
#include <random>
#include <thread>

#include "client/formats/problem_file.h"
#include "client/sweep.h"
#include "kernels/core/fail.h"
#include "kernels/core/process.h"
#include "proto/rpc/logging.h"
#include "proto/spec/messages.h"
#include "server/queue/job_table.h"
#include "tests/bench/bare_stream.h"
#include "tests/bench/daemon_process.h"
#include "tests/bench/timing.h"
#include "tests/support/problems.h"
#include "tests/support/scratch_folder.h"

namespace sim::testing {
namespace {

constexpr std::int64_t kLargeBytes = std::int64_t{2} << 30;

double seconds_of(const std::function<void()>& action) {
  const Stopwatch stopwatch;
  action();
  return stopwatch.seconds();
}

void print_latency(const std::string& label, const std::function<void()>& action) {
  std::vector<double> seconds(100);
  action();
  std::ranges::generate(seconds, [&] { return seconds_of(action); });
  std::ranges::sort(seconds);
  fmt::print("{:<44} median {:6.2f} ms, 95th percentile {:6.2f} ms\n", label, 1e3 * median(seconds), 1e3 * seconds[94]);
}

v1::Job await(const client::Client& server, const v1::Job& job) {
  v1::Job done = server.watch(job.id(), [](const auto& /*event*/) { return true; }).value_or(v1::Job());
  if (done.state() != v1::Job::SUCCEEDED) fail(Reason::kInternal, "a job failed: {}", done.error().message());
  return done;
}

void read_through(ArraySource& source) {
  for_each_chunk(source, [](std::int64_t /*offset*/, std::span<const std::byte> /*bytes*/) {});
}

void time_small_jobs_over(const fs::path& folder, Link link) {
  const Daemon daemon(folder / "small", link);
  const auto server = daemon.connect();
  // Each has its own answer, so that none finds its arrays stored.
  auto problem = [count = 0]() mutable {
    return small_problem({fmt::format("advection.ink.formula=x*y+{}", ++count)});
  };
  fmt::print("tiny jobs run on {}\n", await(*server, server->submit(problem())).device().name());
  print_latency("round trip through the API", [&] {
    read_through(
        *server->arrays().open(spec::from_message(await(*server, server->submit(problem())).fields().at("ink"))));
  });
  client::write_problem(folder / "tiny.txtpb", problem());
  print_latency("round trip of simctl submit, with its files", [&, count = 0]() mutable {
    ++count;
    daemon.simctl({"submit", folder / "tiny.txtpb", "--set", fmt::format("advection.ink.formula=x+{}", count), "--out",
                   folder / fmt::format("out{}", count)});
  });
  std::vector<v1::Job> jobs(2000);
  const Stopwatch all;
  const double submitting = seconds_of([&] { std::ranges::generate(jobs, [&] { return server->submit(problem()); }); });
  await(*server, jobs.back());
  const double seconds = all.seconds();
  for (const v1::Job& job : jobs) await(*server, job);
  const auto count = static_cast<double>(jobs.size());
  fmt::print("{} jobs from one client: {:.0f} accepted a second, {:.0f} finished a second\n", count, count / submitting,
             count / seconds);
}

void time_small_jobs(const fs::path& folder) { time_small_jobs_over(folder, Link::kSocket); }

HostArray<double> random_array(std::int64_t bytes) {
  std::vector<double> values(bytes / sizeof(double));
  std::ranges::generate(values, [random = std::mt19937_64(1)]() mutable { return static_cast<double>(random()); });
  return {{bytes / 8}, std::move(values)};
}

Rates time_array(const fs::path& data, ArraySource& array, Link link) {
  Rates rates;
  {
    const Daemon daemon(data, link);
    const auto server = daemon.connect();
    const auto bytes = static_cast<double>(array.info().bytes());
    StoredArray stored;
    rates.up = bytes / seconds_of([&] { stored = server->arrays().upload(array); });
    rates.down = bytes / seconds_of([&] { read_through(*server->arrays().open(stored)); });
  }
  fs::remove_all(data);
  return rates;
}

std::vector<double> speeds_of(const std::vector<Rates>& rates, double Rates::* way) {
  std::vector<double> speeds(rates.size());
  std::ranges::transform(rates, speeds.begin(), way);
  return speeds;
}

void time_tls(const fs::path& folder) {
  HostArray<double> array = random_array(kLargeBytes);
  std::vector<Rates> plain;
  std::vector<Rates> secure;
  for (int repeat = 0; repeat < kRepeats; ++repeat) {
    plain.push_back(time_array(folder / "large", array, Link::kPlainTcp));
    secure.push_back(time_array(folder / "large", array, Link::kTls));
  }
  for (const auto& [label, way] : {std::pair{"up", &Rates::up}, {"down", &Rates::down}}) {
    const std::vector<double> with = speeds_of(secure, way);
    const std::vector<double> without = speeds_of(plain, way);
    fmt::print("2 GiB {:<4} {:.2f} GB/s with TLS (spread {:.0f}%), {:.2f} without (spread {:.0f}%): {:.0f}%\n", label,
               median(with) / 1e9, 100 * spread(with), median(without) / 1e9, 100 * spread(without),
               100 * median(with) / median(without));
  }
  for (const auto& [label, link] : {std::pair{"without", Link::kPlainTcp}, {"with", Link::kTls}}) {
    fmt::print("on loopback, {} TLS:\n", label);
    fs::create_directory(folder / label);
    time_small_jobs_over(folder / label, link);
  }
}

// A tiny job of a second user, submitted while the first one's sweep runs.
void time_sweep(const fs::path& folder) {
  constexpr int kJobs = 10'000;
  const Daemon daemon(folder / "sweep", Link::kTls);
  const auto server = daemon.connect();
  v1::AddUsersRequest request;
  request.add_users()->set_name("bob");
  const auto second = daemon.connect(server->add_users(request).users(0).token());
  client::SweepAxis axis{{"advection.ink.constant"}, {}};
  for (int value = 0; value < kJobs; ++value) axis.values.push_back(std::to_string(value));
  const v1::SubmitGroupRequest sweep = client::expand_sweep(small_problem(), {axis});
  print_latency("a tiny job on an idle server", [&] { await(*second, second->submit(small_problem())); });
  const Stopwatch all;
  const v1::Job group = server->submit_group(sweep);
  const double submitting = all.seconds();
  print_latency("the same behind another user's sweep", [&] { await(*second, second->submit(small_problem())); });
  const int left = server->get(group.id()).group().queued();
  await(*server, group);
  fmt::print("a sweep of {} is accepted in {:.2f} s, had {} queued after those, and finishes {:.0f} a second\n", kJobs,
             submitting, left, kJobs / all.seconds());
}

Rates time_disk(const fs::path& path, ArraySource& array) {
  const auto bytes = static_cast<double>(array.info().bytes());
  std::vector<std::byte> chunk(kChunkBytes);
  array.read(0, chunk);
  const double writing = seconds_of([&] {
    OutputFile file(OutputFile::draft_beside(path));
    for (std::int64_t offset = 0; offset < array.info().bytes(); offset += kChunkBytes) file.write(chunk);
    file.publish(path);
  });
  const double reading = seconds_of([&] {
    const InputFile file(path);
    for (std::int64_t offset = 0; offset < file.size(); offset += kChunkBytes) file.read(offset, chunk);
  });
  fs::remove(path);
  return {bytes / writing, bytes / reading};
}

void time_transfers(const fs::path& folder) {
  HostArray<double> array = random_array(kLargeBytes);
  std::array<std::vector<Rates>, 3> rates;  // of Simserve, gRPC and the disk
  for (int repeat = 0; repeat < kRepeats; ++repeat) {
    rates[0].push_back(time_array(folder / "large", array, Link::kSocket));
    rates[1].push_back(time_bare_stream(folder, kLargeBytes));
    rates[2].push_back(time_disk(folder / "plain", array));
  }
  for (const auto& [label, way] : {std::pair{"up", &Rates::up}, {"down", &Rates::down}}) {
    const std::array speeds = {speeds_of(rates[0], way), speeds_of(rates[1], way), speeds_of(rates[2], way)};
    fmt::print("2 GiB {:<4} {:.2f} GB/s (spread {:.0f}%); bare gRPC {:.2f}, the disk {:.2f}: {:.0f}% of the slower\n",
               label, median(speeds[0]) / 1e9, 100 * spread(speeds[0]), median(speeds[1]) / 1e9,
               median(speeds[2]) / 1e9, 100 * median(speeds[0]) / std::min(median(speeds[1]), median(speeds[2])));
  }
}

// For tests/bench/run.py.
void print_bare_stream(const fs::path& folder) {
  const Rates rates = time_bare_stream(folder, kLargeBytes / 2);
  fmt::print("{{\"up\": {}, \"down\": {}}}\n", rates.up, rates.down);
}

// Copies of one real job's record.
void store_jobs(const fs::path& data, int count) {
  v1::Job job;
  {
    const Daemon daemon(data);
    const auto server = daemon.connect();
    job = await(*server, server->submit(small_problem()));
  }
  Database database(data / "simserve.db");
  database.run("PRAGMA synchronous = OFF");
  JobTable table(database);
  for (int copy = 1; copy < count; ++copy) {
    job.set_id(fmt::format("c{:07}", copy));
    table.insert(job, job.id(), {});
    table.update(job);
  }
}

void time_crowd(const fs::path& folder) {
  constexpr int kJobs = 100'000;
  constexpr int kWatchers = 500;
  store_jobs(folder / "crowd", kJobs);
  const Daemon daemon(folder / "crowd");
  const auto server = daemon.connect();
  const v1::Job endless =
      server->submit(small_problem({"time.steps=999999999", "advection.v.constant=0", "advection.ink.constant=1"}));
  std::latch watching(kWatchers);
  std::atomic<int> events = 0;
  const auto watch = [&] {
    return daemon.connect()->watch(endless.id(), [&, first = true](const auto& /*event*/) mutable {
      if (std::exchange(first, false)) watching.count_down();
      return ++events > 0;
    });
  };
  std::vector<std::future<std::optional<v1::Job>>> watchers(kWatchers);
  std::ranges::generate(watchers, [&] { return std::async(std::launch::async, watch); });
  watching.wait();
  fmt::print("with {} jobs stored, and {} watchers of a running job, each on its own connection:\n", kJobs, kWatchers);
  const Stopwatch crowded;
  print_latency("  ListJobs", [&] { (void)server->list(50); });
  print_latency("  simctl list", [&] { daemon.simctl({"list"}); });
  std::this_thread::sleep_for(std::chrono::seconds(5));
  fmt::print("  {:.1f} events a second for each watcher; the daemon's peak memory is {:.0f} MB\n",
             events / crowded.seconds() / kWatchers, daemon.peak_megabytes());
  (void)server->cancel(endless.id());
}

// The stalled watcher stops at its first event, while the job's snapshots fill its connection.
void time_stalled_watcher(const fs::path& folder) {
  const Daemon daemon(folder / "stalled");
  const auto server = daemon.connect();
  const v1::Problem chatty = small_problem({"time.steps=2000", "advection.ink.constant=1", "output.snapshot_every=1"});
  std::array<std::vector<double>, 2> seconds;
  for (int repeat = 0; repeat < 2 * kRepeats; ++repeat) {
    const bool with_stall = repeat % 2 == 1;
    std::latch done(1);
    const Stopwatch stopwatch;
    const v1::Job job = server->submit(chatty);
    const std::jthread stalled([&] {
      if (with_stall)
        (void)daemon.connect()->watch(job.id(), [&](const auto& /*event*/) {
          done.wait();
          return false;
        });
    });
    await(*server, job);
    seconds.at(with_stall ? 1 : 0).push_back(stopwatch.seconds());
    done.count_down();
  }
  fmt::print("2001 snapshots reach a watcher in {:.2f} s (spread {:.0f}%), and in {:.2f} s beside a stalled one\n",
             median(seconds[0]), 100 * spread(seconds[0]), median(seconds[1]));
}

}  // namespace
}  // namespace sim::testing

int main(int argc, char** argv) try {
  using namespace sim::testing;  // NOLINT(google-build-using-namespace)
  const std::map<std::string, void (*)(const sim::fs::path&)> parts = {
      {"jobs", time_small_jobs},  {"transfers", time_transfers},
      {"crowd", time_crowd},      {"stall", time_stalled_watcher},
      {"tls", time_tls},          {"sweep", time_sweep},
      {"bare", print_bare_stream}};
  std::vector<std::string> chosen = {"jobs", "transfers", "crowd", "stall", "tls", "sweep"};
  CLI::App app("Times the daemon as a service.");
  app.add_option("PART", chosen, "Which parts to run (default: all)")->check(CLI::IsMember(parts));
  app.add_option_function<std::string>("--serve-bare", serve_bare_stream, "Only serve bare streams, at this address");
  CLI11_PARSE(app, argc, argv);
  const ScratchFolder logins;
  ::setenv("XDG_CONFIG_HOME", logins.path().c_str(), 1);  // NOLINT(concurrency-mt-unsafe): there is one thread yet
  sim::rpc::silence_library_logs();
  sim::allow_many_open_files();
  ::setlinebuf(stdout);
  for (const std::string& name : chosen) parts.at(name)(ScratchFolder().path());
} catch (const std::exception& exception) {
  std::fprintf(stderr, "%s\n", exception.what());
  return 1;
}
