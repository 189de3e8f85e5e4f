// Queuing entries for the judge.

#include <google/protobuf/util/time_util.h>

#include <random>

#include "kernels/core/digest.h"
#include "proto/spec/contests.h"
#include "proto/spec/messages.h"
#include "proto/toolkit/archive.h"
#include "server/access/users.h"
#include "server/grader/entries.h"
#include "server/queue/job_queue.h"
#include "server/queue/transitions.h"
#include "server/store/array_writer.h"
#include "server/store/quotas.h"

namespace sim {
namespace {

using Header = v1::SubmitEntryRequest::Header;
using RequestReader = std::function<bool(v1::SubmitEntryRequest&)>;

constexpr std::size_t kMostCommandBytes = 4096;
constexpr int kMostGrades = 100;  // so that an entry fits in a message
constexpr std::int64_t kMicrosecondsAnHour = 3'600'000'000;

void check_commands(const std::string& build_command, const std::string& command) {
  for (const std::string* text : {&build_command, &command}) {
    if (text->size() > kMostCommandBytes || text->find('\0') != std::string::npos)
      refuse("a command is up to {} bytes of text", kMostCommandBytes);
  }
}

void check_header(const Header& header) {
  spec::check_well_formed(header);
  if (header.file_bytes() <= 0) refuse("the archive is empty");
  if (header.file_bytes() > toolkit::kMaxEntryBytes)
    refuse("the archive is larger than the limit of {}", format_size(toolkit::kMaxEntryBytes));
  for (const auto& [field, text] : {std::pair{"file_name", &header.file_name()}, {"student", &header.student()}}) {
    if (text->size() > spec::kMaxNameBytes) refuse("{}: the limit is {} bytes", field, spec::kMaxNameBytes);
  }
  if (header.request_id().size() > kMaxRequestIdBytes) refuse("request_id: the limit is {} bytes", kMaxRequestIdBytes);
  check_commands(header.build_command(), header.command());
}

std::string student_of(const Parts& parts, const Caller& caller, const Header& header) {
  if (header.student().empty()) return caller.name;
  return parts.users.has(header.student()) ? parts.users.get(header.student()).name() : header.student();
}

void expect_before_deadline(const v1::Contest& contest, const std::string& student, std::int64_t now) {
  if (contest.deadline().empty()) return;
  std::string deadline = contest.deadline();
  if (const auto own = contest.extensions().find(student); own != contest.extensions().end())
    deadline = std::ranges::max(deadline, own->second, {}, spec::deadline_microseconds);
  if (now <= spec::deadline_microseconds(deadline)) return;
  fail(Reason::kDeadlinePassed, "the deadline of {} passed at {}; its teacher can extend it, or grade with --student",
       contest.name(), deadline);
}

void expect_welcome(const Parts& parts, const Caller& caller, const v1::Contest& contest, const Header& header,
                    std::int64_t now) {
  if (!header.student().empty()) expect_teacher(caller, contest, "name a student");
  if (!header.build_command().empty() || !header.command().empty()) expect_teacher(caller, contest, "change a command");
  if (header.student().empty()) expect_before_deadline(contest, caller.name, now);
  if (teaches(caller, contest)) return;
  const std::int64_t wait =
      parts.contests.time_of_last(contest.name(), caller.name, contest.entries_per_hour()) + kMicrosecondsAnHour - now;
  if (wait <= 0) return;
  fail(Reason::kRateLimit, "{} takes {} an hour from each student; try again in {}", contest.name(),
       contest.entries_per_hour() == 1 ? "1 entry" : fmt::format("{} entries", contest.entries_per_hour()),
       format_duration(std::ceil(static_cast<double>(wait) / 1e6)));
}

v1::Job grading_job(const v1::Contest& contest, const std::string& owner, const std::string& student) {
  v1::Job job;
  job.set_name(student == owner ? contest.name() : shorten(contest.name() + ": " + student, spec::kMaxNameBytes - 3));
  job.set_owner(owner);
  job.mutable_grading()->set_stage(v1::Grading::BUILD);
  job.mutable_grading()->set_contest(contest.name());
  job.mutable_grading()->set_gpus(contest.gpus());
  return job;
}

// An upload among its sender's arrays, until something uses it or this ends. Random bytes fill it up to whole floats,
// and keep its digest secret: the hash is not one that would stop a student from forging other bytes for it later.
class ReceivedSource {
 public:
  ReceivedSource(const Parts& parts, const Caller& caller, v1::SubmitEntryRequest request, const RequestReader& read)
      : collector_(parts.collector), arrays_(parts.arrays.of(caller.name)) {
    const std::int64_t bytes = request.header().file_bytes();
    const ArrayInfo info{Precision::kFloat32, {bytes / 4 + 5}};
    const Quotas::Reservation room(parts.quotas, caller.name, info.bytes(), "the entry");
    ArrayWriter writer(arrays_, {"", info});
    std::int64_t received = 0;
    for (bool more = true; more; more = read(request)) {
      if (std::ssize(request.data()) > bytes - received) refuse("file_bytes: more than the header's {} came", bytes);
      const auto part = std::as_bytes(std::span(request.data()));
      writer.append(received, part);
      archive_.add_bytes(part);
      received += std::ssize(request.data());
    }
    if (received != bytes) refuse("file_bytes: the header has {}, and {} came", bytes, received);
    arrival_ = now_microseconds();
    std::vector<std::byte> filler(info.bytes() - bytes);
    std::ranges::generate(filler, [random = std::make_shared<std::random_device>()] { return std::byte((*random)()); });
    writer.append(bytes, filler);
    file_.set_owner(caller.name);
    file_.set_bytes(bytes);
    *file_.mutable_array() = spec::to_message(writer.commit(kClientsHolder));
  }
  ReceivedSource(const ReceivedSource&) = delete;
  ReceivedSource& operator=(const ReceivedSource&) = delete;

  ~ReceivedSource() {
    try {
      collector_.collect_from_client(arrays_, file_.array().digest());
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a later sweep takes it
    }
  }

  [[nodiscard]] const worker::v1::StoredFile& file() const { return file_; }
  /// Without the random bytes.
  [[nodiscard]] std::string archive_digest() const { return archive_.digest(); }
  [[nodiscard]] std::int64_t arrival() const { return arrival_; }

 private:
  Collector& collector_;
  ArrayStore& arrays_;
  worker::v1::StoredFile file_;
  Hasher archive_;
  std::int64_t arrival_ = 0;
};

void assign(StoredEntry& stored, const v1::Job& job) {
  stored.mutable_entry()->set_job_id(job.id());
  stored.mutable_entry()->set_state(job.state());
  stored.mutable_entry()->clear_error();
}

bool is_being_graded(const StoredEntry& stored) {
  return stored.entry().state() == v1::Job::QUEUED || stored.entry().state() == v1::Job::RUNNING;
}

}  // namespace

v1::Entry submit_entry(const Parts& parts, const Caller& caller, const RequestReader& read) {
  v1::SubmitEntryRequest first;
  if (!read(first) || !first.has_header()) refuse("an entry starts with its header");
  const Header header = first.header();
  check_header(header);
  const v1::Contest contest = visible_contest(parts, caller, header.contest()).contest();
  const std::string student = student_of(parts, caller, header);
  const v1::Job draft = grading_job(contest, caller.name, student);
  if (const auto earlier = parts.queue.find_repeated(draft, header.request_id()))
    return get_entry(parts, caller, earlier->id());
  expect_welcome(parts, caller, contest, header, now_microseconds());
  parts.queue.expect_room(caller.name, 1);

  const ReceivedSource source(parts, caller, std::move(first), read);
  StoredEntry stored;
  *stored.mutable_source() = source.file();
  stored.set_build_command(header.build_command());
  stored.set_command(header.command());
  v1::Entry& entry = *stored.mutable_entry();
  entry.set_contest(contest.name());
  entry.set_student(student);
  entry.set_submitter(caller.name);
  *entry.mutable_create_time() = google::protobuf::util::TimeUtil::MicrosecondsToTimestamp(source.arrival());
  entry.set_file_name(header.file_name());
  entry.set_file_bytes(header.file_bytes());
  entry.set_file_digest(source.archive_digest());
  const v1::Job queued = parts.queue.submit(parts.queue.admit(draft), header.request_id(), [&](const v1::Job& job) {
    expect_welcome(parts, caller, visible_contest(parts, caller, contest.name()).contest(), header, source.arrival());
    entry.set_id(job.id());
    if (const auto copies = parts.contests.copies_of(entry); !copies.empty())
      entry.set_disqualified(copies.front().disqualified());
    assign(stored, job);
    parts.contests.put_entry(stored);
  });
  return get_entry(parts, caller, queued.id());
}

v1::Entry regrade_entry(const Parts& parts, const Caller& caller, const v1::RegradeEntryRequest& request) {
  const auto [before, contest] = visible_entry(parts, caller, request.id());
  expect_teacher(caller, contest, "regrade an entry");
  const std::string build_command = request.has_build_command() ? request.build_command() : before.build_command();
  const std::string command = request.has_command() ? request.command() : before.command();
  check_commands(build_command, command);
  if (is_being_graded(before) && build_command == before.build_command() && command == before.command())
    return get_entry(parts, caller, request.id());
  v1::Job draft = grading_job(contest, caller.name, before.entry().student());
  draft.mutable_grading()->set_entry_id(request.id());
  parts.queue.submit(parts.queue.admit(draft), "", [&](const v1::Job& job) {
    StoredEntry stored = parts.contests.get_entry(request.id());
    if (is_being_graded(stored))
      fail(Reason::kWrongState, "entry {} is being graded by job {}; wait for that", request.id(),
           stored.entry().job_id());
    if (stored.entry().earlier_size() + 1 >= kMostGrades)
      fail(Reason::kWrongState, "entry {} has the limit of {} grades; submit it again", request.id(), kMostGrades);
    stored.set_build_command(build_command);
    stored.set_command(command);
    assign(stored, job);
    parts.contests.put_entry(stored);
  });
  return get_entry(parts, caller, request.id());
}

}  // namespace sim
