#include "server/api/group_submission.h"

#include <google/protobuf/text_format.h>

#include "kernels/core/digest.h"
#include "kernels/core/text.h"
#include "proto/spec/groups.h"
#include "proto/spec/messages.h"
#include "proto/spec/spec.h"
#include "server/access/job_access.h"
#include "server/api/submission.h"
#include "server/queue/job_queue.h"

namespace sim {
namespace {

using Header = v1::SubmitGroupRequest::Header;
using Member = v1::SubmitGroupRequest::Member;
using Members = std::vector<Member>;

constexpr std::size_t kMostSettingsBytes = 64 << 10;

void check_header(const Header& header) {
  spec::check_well_formed(header);
  spec::expect_group_size(header.size());
  if (header.name().size() > spec::kMaxNameBytes) refuse("name: the limit is {} bytes", spec::kMaxNameBytes);
  if (header.ByteSizeLong() > kMostSettingsBytes) refuse("paths: the limit is {} bytes", kMostSettingsBytes);
}

void check_settings(const Header& header, const Member& member) {
  const auto is_set = [&](const std::string& path) { return member.settings().contains(path); };
  if (std::ssize(member.settings()) != header.paths_size() || !std::ranges::all_of(header.paths(), is_set))
    refuse("settings: expected a value for each of the header's paths, and no other");
  if (member.ByteSizeLong() - member.problem().ByteSizeLong() > kMostSettingsBytes)
    refuse("settings: the limit is {} bytes", kMostSettingsBytes);
}

// The text format, unlike the binary one, has maps in order.
std::string key_of(const Members& members) {
  Hasher hasher;
  for (std::string text; const Member& member : members) {
    if (google::protobuf::TextFormat::PrintToString(member, &text)) hasher.add_word(text);
  }
  return "group:" + hasher.hex();
}

v1::Job draft_member(const Parts& parts, const Submission& submission, const v1::Job& group, const Member& member,
                     int index) {
  v1::Job job = submission.draft(member.problem());
  *job.mutable_settings() = member.settings();
  job.set_group_index(index);
  if (member.resumed_from().empty()) return job;
  const v1::Job earlier = visible_job(parts, {.name = group.owner()}, member.resumed_from());
  if (earlier.has_group()) refuse("resumed_from: {} is a group; name one of its jobs", earlier.id());
  submission.continue_from(earlier, job);
  if (!earlier.group_id().empty()) job.set_group_index(earlier.group_index());
  return job;
}

v1::Job queue_group(const Parts& parts, const Caller& caller, const Header& header, const Members& members) {
  const std::string& first_earlier = members.front().resumed_from();
  const v1::Job first = first_earlier.empty() ? v1::Job() : visible_job(parts, caller, first_earlier);
  v1::Job group;
  group.set_name(header.name());
  group.set_owner(first_earlier.empty() ? caller.name : first.owner());
  group.set_priority(header.priority());
  group.set_key(key_of(members));
  *group.mutable_group()->mutable_paths() = header.paths();
  Submission submission(parts, group.owner(), header.request_id(), header.priority());
  if (auto earlier = submission.repeated(group)) return std::move(*earlier);

  std::vector<v1::Job> jobs;
  for (const Member& member : members) {
    const int index = static_cast<int>(jobs.size());
    within(spec::describe_member(index, header.paths(), member.settings()), [&] {
      check_settings(header, member);
      if (member.resumed_from().empty() != first_earlier.empty()) refuse("resumed_from: give it for all or none");
      v1::Job job = draft_member(parts, submission, group, member, index);
      if (!jobs.empty() && job.group_index() <= jobs.back().group_index())
        refuse("resumed_from: give the jobs of one group, in their order");
      submission.admit(job);
      if (!header.validate_only()) submission.hold_inputs(job);
      group.set_result_bytes(group.result_bytes() + job.result_bytes());
      jobs.push_back(std::move(job));
    });
  }
  group.set_device_note(jobs.front().device_note());
  group.mutable_group()->set_size(header.size());
  group.mutable_group()->set_last_index(jobs.back().group_index());
  if (!first.group_id().empty()) {
    group.set_resumed_from(first.group_id());
    group.mutable_group()->set_last_index(parts.queue.get(first.group_id()).group().last_index());
  }
  submission.expect_room(header.size());
  return header.validate_only() ? group : submission.enqueue(group, jobs);
}

}  // namespace

v1::Job submit_group(const Parts& parts, const Caller& caller,
                     const std::function<bool(v1::SubmitGroupRequest&)>& read) {
  v1::SubmitGroupRequest request;
  if (!read(request) || !request.has_header()) refuse("a group starts with its header");
  const Header header = request.header();
  check_header(header);
  Members members;
  std::size_t bytes = 0;
  for (bool more = true; more && std::ssize(members) <= header.size(); more = read(request)) {
    bytes += request.ByteSizeLong();
    if (bytes > spec::kMaxGroupBytes)
      refuse("a group's problems may take {}; split it up", format_size(spec::kMaxGroupBytes));
    std::ranges::move(*request.mutable_members(), std::back_inserter(members));
  }
  if (std::ssize(members) != header.size())
    refuse("size: the header has {}, and {} came", header.size(), count_of(std::ssize(members), "member"));
  return queue_group(parts, caller, header, members);
}

v1::Job resume_group(const Parts& parts, const Caller& caller, const v1::Job& earlier,
                     const v1::ResumeJobRequest& request) {
  if (request.has_problem()) refuse("problem: each job of a group has its own; use SubmitGroup, with resumed_from");
  Members members;
  for (const v1::Job& job : parts.queue.members(earlier.id())) {
    if (job.state() == v1::Job::SUCCEEDED) continue;
    Member& member = members.emplace_back();
    *member.mutable_problem() = job.problem();
    *member.mutable_settings() = job.settings();
    member.set_resumed_from(job.id());
  }
  if (members.empty()) refuse("every job of group {} has SUCCEEDED; give a later end", earlier.id());
  Header header;
  header.set_name(earlier.name());
  header.set_size(static_cast<int>(members.size()));
  *header.mutable_paths() = earlier.group().paths();
  header.set_request_id(request.request_id());
  header.set_priority(request.has_priority() ? request.priority() : earlier.priority());
  return queue_group(parts, caller, header, members);
}

}  // namespace sim
