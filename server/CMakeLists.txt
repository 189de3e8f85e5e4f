add_library(sim_runner STATIC runner/run_loop.cc runner/stored_fields.cc)
target_link_libraries(sim_runner PUBLIC sim_host)

# The daemon without its gRPC services.
add_library(sim_server STATIC
  access/server_identity.cc
  access/users.cc
  api/group_submission.cc
  api/job_watch.cc
  api/submission.cc
  check/checker.cc
  config/settings.cc
  daemon/housekeeper.cc
  daemon/setup.cc
  queue/arrivals.cc
  queue/bulletin.cc
  queue/dependencies.cc
  queue/device_pool.cc
  queue/fair_share.cc
  queue/group_summary.cc
  queue/job_queue.cc
  queue/job_table.cc
  queue/lane.cc
  queue/leases.cc
  queue/scheduler.cc
  queue/transitions.cc
  store/array_store.cc
  store/array_stores.cc
  store/array_uses.cc
  store/array_writer.cc
  store/checked_file.cc
  store/collector.cc
  store/data_folder.cc
  store/database.cc
  store/disk.cc
  store/format.cc
  store/quotas.cc
  store/reference_store.cc)
target_link_libraries(sim_server PUBLIC sim_spec sim_tls spdlog::spdlog PRIVATE SQLite::SQLite3)

add_executable(simserve
  api/array_service.cc
  api/authentication.cc
  api/endpoints.cc
  api/handler.cc
  api/job_service.cc
  api/reference_service.cc
  api/server_service.cc
  api/user_service.cc
  api/worker_service.cc
  daemon/daemon.cc
  daemon/discovery.cc
  daemon/main.cc
  daemon/supervisor.cc)
target_link_libraries(simserve PRIVATE sim_server sim_rpc ${GRPC_REFLECTION} CLI11::CLI11)

add_executable(simworker
  worker/attempt.cc
  worker/checkpoints.cc
  worker/daemon_link.cc
  worker/heartbeat.cc
  worker/main.cc
  worker/series_table.cc)
target_link_libraries(simworker PRIVATE sim_kernels sim_runner sim_rpc CLI11::CLI11)
