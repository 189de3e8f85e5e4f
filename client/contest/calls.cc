// The part of Client that calls ContestService.

#include "client/calls.h"

#include "proto/spec/messages.h"
#include "sim/v1/contest_service.grpc.pb.h"

namespace sim::client {
namespace {

using Contests = v1::ContestService::Stub;

template <class Request>
Request about_contest(const std::string& name) {
  Request request;
  request.set_contest(as_utf8(name));
  return request;
}

}  // namespace

v1::Job Client::prepare_problem(const v1::Problem& problem) const {
  v1::PrepareProblemRequest request;
  *request.mutable_problem() = problem;
  request.set_request_id(random_request_id());
  return call(&Contests::PrepareProblem, request);
}

v1::Contest Client::create_contest(const v1::Contest& contest, bool replace, bool validate_only) const {
  v1::CreateContestRequest request;
  *request.mutable_contest() = contest;
  request.set_replace(replace);
  request.set_validate_only(validate_only);
  return call(&Contests::CreateContest, request);
}

v1::Contest Client::get_contest(const std::string& name) const {
  return call(&Contests::GetContest, about_name<v1::GetContestRequest>(name));
}

v1::ListContestsResponse Client::list_contests() const {
  return call_for_all_pages(&Contests::ListContests, v1::ListContestsRequest());
}

v1::Contest Client::delete_contest(const std::string& name, bool force) const {
  auto request = about_name<v1::DeleteContestRequest>(name);
  request.set_force(force);
  return call(&Contests::DeleteContest, request);
}

v1::Contest Client::extend_deadline(const std::string& contest, const std::string& student,
                                    const std::string& deadline) const {
  auto request = about_contest<v1::ExtendDeadlineRequest>(contest);
  request.set_student(as_utf8(student));
  request.set_deadline(as_utf8(deadline));
  return call(&Contests::ExtendDeadline, request);
}

v1::Leaderboard Client::leaderboard(const std::string& contest) const {
  return call_for_all_pages(&Contests::GetLeaderboard, about_contest<v1::GetLeaderboardRequest>(contest));
}

v1::Entry Client::submit_entry(v1::SubmitEntryRequest::Header header, const InputFile& archive) const {
  header.set_file_bytes(static_cast<int>(archive.size()));
  header.set_request_id(random_request_id());
  spec::check_well_formed(header);
  v1::Entry entry;
  connection_.persist([&](const rpc::Channel& channel) {
    Contests stub(channel);
    grpc::ClientContext context;
    const auto writer = stub.SubmitEntry(&context, &entry);
    v1::SubmitEntryRequest part;
    *part.mutable_header() = header;
    for (std::int64_t offset = 0; writer->Write(part) && offset < archive.size(); offset += kChunkBytes) {
      part.clear_header();
      part.set_data(archive.read_text(offset, std::min(kChunkBytes, archive.size() - offset)));
    }
    writer->WritesDone();
    rpc::check_status(writer->Finish(), context);
  });
  return entry;
}

v1::Entry Client::get_entry(const std::string& id) const {
  return call(&Contests::GetEntry, about_id<v1::GetEntryRequest>(id));
}

v1::ListEntriesResponse Client::list_entries(const std::string& contest, const std::string& student) const {
  auto request = about_contest<v1::ListEntriesRequest>(contest);
  request.set_student(as_utf8(student));
  return call_for_all_pages(&Contests::ListEntries, request);
}

void Client::download_entry(const std::string& id, const fs::path& path) const {
  connection_.persist([&](const rpc::Channel& channel) {
    OutputFile file(OutputFile::draft_beside(path));
    Contests stub(channel);
    grpc::ClientContext context;
    const auto reader = stub.DownloadEntry(&context, about_id<v1::DownloadEntryRequest>(id));
    for (v1::EntryChunk chunk; reader->Read(&chunk);) file.write(chunk.data());
    rpc::check_status(reader->Finish(), context);
    file.publish(path);
  });
}

v1::Entry Client::regrade_entry(const v1::RegradeEntryRequest& request) const {
  spec::check_well_formed(request);
  return call(&Contests::RegradeEntry, request);
}

v1::Entry Client::disqualify_entry(const std::string& id, const std::string& reason, bool undo) const {
  auto request = about_id<v1::DisqualifyEntryRequest>(id);
  request.set_reason(as_utf8(reason));
  request.set_undo(undo);
  return call(&Contests::DisqualifyEntry, request);
}

}  // namespace sim::client
