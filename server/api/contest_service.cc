#include "server/access/users.h"
#include "server/api/handler.h"
#include "server/api/stream_limit.h"
#include "server/grader/entries.h"
#include "sim/v1/contest_service.grpc.pb.h"

namespace sim {
namespace {

class ContestService final : public v1::ContestService::Service {
 public:
  explicit ContestService(const Parts& parts) : parts_(parts) {}

  grpc::Status PrepareProblem(grpc::ServerContext* context, const v1::PrepareProblemRequest* request,
                              v1::Job* response) override {
    return answer(context, prepare_problem, *request, *response);
  }

  grpc::Status CreateContest(grpc::ServerContext* context, const v1::CreateContestRequest* request,
                             v1::Contest* response) override {
    return answer(context, create_contest, *request, *response);
  }

  grpc::Status GetContest(grpc::ServerContext* context, const v1::GetContestRequest* request,
                          v1::Contest* response) override {
    return answer(context, get_contest, *request, *response);
  }

  grpc::Status ListContests(grpc::ServerContext* context, const v1::ListContestsRequest* request,
                            v1::ListContestsResponse* response) override {
    return answer(context, list_contests, *request, *response);
  }

  grpc::Status DeleteContest(grpc::ServerContext* context, const v1::DeleteContestRequest* request,
                             v1::Contest* response) override {
    return answer(context, delete_contest, *request, *response);
  }

  grpc::Status ExtendDeadline(grpc::ServerContext* context, const v1::ExtendDeadlineRequest* request,
                              v1::Contest* response) override {
    return answer(context, extend_deadline, *request, *response);
  }

  grpc::Status GetLeaderboard(grpc::ServerContext* context, const v1::GetLeaderboardRequest* request,
                              v1::Leaderboard* response) override {
    return answer(context, get_leaderboard, *request, *response);
  }

  grpc::Status SubmitEntry(grpc::ServerContext* context, grpc::ServerReader<v1::SubmitEntryRequest>* reader,
                           v1::Entry* response) override {
    return handle(context, parts_, [&](const Caller& caller) {
      const StreamLimit::Place place(parts_.transfers, caller.name);
      *response = submit_entry(parts_, caller, reading_for(caller, parts_, reader));
    });
  }

  grpc::Status GetEntry(grpc::ServerContext* context, const v1::GetEntryRequest* request,
                        v1::Entry* response) override {
    return answer(context, get_entry, request->id(), *response);
  }

  grpc::Status ListEntries(grpc::ServerContext* context, const v1::ListEntriesRequest* request,
                           v1::ListEntriesResponse* response) override {
    return answer(context, list_entries, *request, *response);
  }

  grpc::Status DownloadEntry(grpc::ServerContext* context, const v1::DownloadEntryRequest* request,
                             grpc::ServerWriter<v1::EntryChunk>* writer) override {
    return handle(context, parts_, [&](const Caller& caller) {
      const StreamLimit::Place place(parts_.transfers, caller.name);
      download_entry(parts_, caller, request->id(), writing_for(caller, parts_, writer));
    });
  }

  grpc::Status RegradeEntry(grpc::ServerContext* context, const v1::RegradeEntryRequest* request,
                            v1::Entry* response) override {
    return answer(context, regrade_entry, *request, *response);
  }

  grpc::Status DisqualifyEntry(grpc::ServerContext* context, const v1::DisqualifyEntryRequest* request,
                               v1::Entry* response) override {
    return answer(context, disqualify_entry, *request, *response);
  }

 private:
  template <class Request, class Response>
  grpc::Status answer(grpc::ServerContext* context, Response (*work)(const Parts&, const Caller&, const Request&),
                      const Request& request, Response& response) const {
    return handle(context, parts_, [&](const Caller& caller) { response = work(parts_, caller, request); });
  }

  Parts parts_;
};

}  // namespace

std::unique_ptr<grpc::Service> make_contest_service(const Parts& parts) {
  return std::make_unique<ContestService>(parts);
}

}  // namespace sim
