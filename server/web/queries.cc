#include "server/web/queries.h"

#include <map>

#include "kernels/core/parse_number.h"
#include "proto/spec/messages.h"
#include "server/api/job_queries.h"
#include "server/api/server_status.h"
#include "server/grader/contests.h"
#include "server/grader/entries.h"

namespace sim::web {
namespace {

using Query = std::function<std::string(const Parts&, const Caller&, const Request&)>;
using google::protobuf::FieldDescriptor;

// The requests of these calls have only strings and integers.
void fill_from_query(google::protobuf::Message& message, const Request& request) {
  for (const auto& [name, value] : request.query) {
    const FieldDescriptor* field = message.GetDescriptor()->FindFieldByName(name);
    if (field == nullptr) refuse("{} has no field {}", message.GetDescriptor()->name(), quote(name));
    if (field->type() == FieldDescriptor::TYPE_STRING) {
      message.GetReflection()->SetString(&message, field, as_utf8(value));
    } else if (const std::optional<int> number = parse_number<int>(value)) {
      message.GetReflection()->SetInt32(&message, field, *number);
    } else {
      refuse("{}: {} is not an integer", name, quote(value));
    }
  }
}

template <class Message, class Answer>
Query query_for(Answer (*call)(const Parts&, const Caller&, const Message&)) {
  return [call](const Parts& parts, const Caller& caller, const Request& request) {
    Message message;
    fill_from_query(message, request);
    return spec::to_json(call(parts, caller, message));
  };
}

v1::ServerStatus get_status(const Parts& parts, const Caller& caller, const v1::GetStatusRequest& /*request*/) {
  return status_for(parts, caller);
}

}  // namespace

std::string answer_query(const Parts& parts, const Caller& caller, const Request& request) {
  static const std::map<std::string, Query> queries = {{"/v1/GetContest", query_for(get_contest)},
                                                       {"/v1/GetJob", query_for(get_job)},
                                                       {"/v1/GetLeaderboard", query_for(get_leaderboard)},
                                                       {"/v1/GetPreview", query_for(get_preview)},
                                                       {"/v1/GetStatus", query_for(get_status)},
                                                       {"/v1/ListContests", query_for(list_contests)},
                                                       {"/v1/ListJobs", query_for(list_jobs)}};
  const auto query = queries.find(request.path);
  if (query == queries.end()) fail(Reason::kNotFound, "there is nothing at {}", quote(request.path));
  return query->second(parts, caller, request);
}

}  // namespace sim::web
