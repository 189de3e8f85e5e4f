add_library(sim_runner STATIC runner/run_loop.cc runner/stored_fields.cc runner/tuner.cc)
target_link_libraries(sim_runner PUBLIC sim_host)

# Both ends of the link between a worker and its ranks, without MPI.
add_library(sim_ranks STATIC
  ranks/launcher.cc
  ranks/link.cc
  ranks/placement.cc
  ranks/rank_calls.cc
  ranks/rank_service.cc
  ranks/ranked_solver.cc
  ranks/wire.cc
  ranks/worker_line.cc)
target_link_libraries(sim_ranks PUBLIC sim_kernels sim_spec)

if(MPI_C_FOUND)
  add_executable(simrank ranks/simrank.cc)
  target_link_libraries(simrank PRIVATE sim_ranks MPI::MPI_C)
  target_compile_definitions(simrank PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
endif()

add_library(sim_supervisor STATIC supervisor/discovery.cc supervisor/signals.cc supervisor/supervisor.cc)
target_link_libraries(sim_supervisor PUBLIC sim_spec spdlog::spdlog)

add_library(sim_preview STATIC preview/curves.cc preview/live_previews.cc preview/previewer.cc)
target_link_libraries(sim_preview PUBLIC sim_spec)

# The daemon without its gRPC services.
add_library(sim_server STATIC
  access/job_access.cc
  access/server_identity.cc
  access/users.cc
  api/failures.cc
  api/group_submission.cc
  api/job_queries.cc
  api/job_watch.cc
  api/server_status.cc
  api/submission.cc
  check/answers.cc
  check/checker.cc
  config/settings.cc
  config/slurm_settings.cc
  daemon/housekeeper.cc
  daemon/setup.cc
  grader/contest_table.cc
  grader/contests.cc
  grader/creation.cc
  grader/entries.cc
  grader/grading.cc
  grader/intake.cc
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
  queue/other_hosts.cc
  queue/scheduler.cc
  queue/shortage.cc
  queue/slot.cc
  queue/transitions.cc
  remote/hosts.cc
  remote/worker_tokens.cc
  slurm/allocator.cc
  slurm/batch_script.cc
  slurm/commands.cc
  slurm/section.cc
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
  store/reference_store.cc
  store/tuning_store.cc)
target_link_libraries(sim_server PUBLIC sim_preview sim_tls spdlog::spdlog PRIVATE SQLite::SQLite3)

add_library(sim_web STATIC web/http_server.cc web/metrics.cc web/queries.cc web/sessions.cc web/site.cc)
target_link_libraries(sim_web PUBLIC sim_server PRIVATE OpenSSL::SSL PkgConfig::libevent PkgConfig::prometheus)

add_executable(simserve
  api/array_service.cc
  api/authentication.cc
  api/contest_service.cc
  api/endpoints.cc
  api/handler.cc
  api/host_service.cc
  api/job_service.cc
  api/reference_service.cc
  api/server_service.cc
  api/user_service.cc
  api/worker_service.cc
  api/worker_token_service.cc
  daemon/daemon.cc
  daemon/main.cc)
target_link_libraries(simserve PRIVATE sim_web sim_supervisor sim_rpc ${GRPC_REFLECTION} sim_cli)
add_man_pages(simserve)

add_executable(simworker
  agent/agent.cc
  agent/remote_roster.cc
  judge/entry.cc
  judge/preparation.cc
  judge/sandbox.cc
  judge/timed_run.cc
  judge/view.cc
  worker/attempt.cc
  worker/checkpoints.cc
  worker/daemon_link.cc
  worker/grading.cc
  worker/heartbeat.cc
  worker/loader.cc
  worker/main.cc
  worker/preview_maker.cc
  worker/profiles.cc
  worker/series_table.cc
  worker/snapshot_queue.cc)
target_link_libraries(simworker PRIVATE sim_preview sim_ranks sim_runner sim_supervisor sim_rpc sim_cli)
add_man_pages(simworker)
target_compile_definitions(simworker PRIVATE SIM_CUDA_PROGRAMS="${CUDAToolkit_BIN_DIR}")
add_dependencies(simworker simbox)
if(MPI_C_FOUND)
  add_dependencies(simworker simrank)
endif()

add_executable(simbox
  ${SIM_ARCHIVE_SOURCES}
  ../kernels/core/error.cc
  ../kernels/core/file.cc
  ../kernels/core/text.cc
  sandbox/confinement.cc
  sandbox/main.cc
  sandbox/usage.cc
  sandbox/warden.cc)
target_link_libraries(simbox PRIVATE sim_toolkit sim_libarchive ${SECCOMP_LIBRARY} fmt::fmt-header-only
                      nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})
# A sanitizer's runtime needs calls that the sandbox denies, and would count against each program's memory.
target_compile_options(simbox PRIVATE -fno-sanitize=all)
target_link_options(simbox PRIVATE -fno-sanitize=all LINKER:--as-needed)
