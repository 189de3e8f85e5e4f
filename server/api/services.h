#pragma once

#include <memory>

#include "server/daemon/parts.h"

namespace grpc {
class Service;
}

namespace sim {

namespace web {
class Site;
}

std::unique_ptr<grpc::Service> make_array_service(const Parts& parts);
std::unique_ptr<grpc::Service> make_contest_service(const Parts& parts);
std::unique_ptr<grpc::Service> make_host_service(const Parts& parts);
std::unique_ptr<grpc::Service> make_job_service(const Parts& parts);
std::unique_ptr<grpc::Service> make_reference_service(const Parts& parts);
std::unique_ptr<grpc::Service> make_server_service(const Parts& parts, web::Site& site);
std::unique_ptr<grpc::Service> make_user_service(const Parts& parts);
std::unique_ptr<grpc::Service> make_worker_service(const Parts& parts);
std::unique_ptr<grpc::Service> make_worker_token_service(const Parts& parts);

/// These two ask for no credentials, and are for the private connections of this host's workers.
std::unique_ptr<grpc::Service> make_local_array_service(const Parts& parts);
std::unique_ptr<grpc::Service> make_local_worker_service(const Parts& parts);

}  // namespace sim
