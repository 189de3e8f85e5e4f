add_library(sim_test_support INTERFACE)
target_link_libraries(sim_test_support INTERFACE sim_kernels sim_runner)
if(SIM_WITH_CUDA)
  set(CMAKE_BUILD_RPATH ${CUDAToolkit_LIBRARY_DIR})
  add_library(sim_gpu_test_support STATIC support/gpu_edges.cu support/gpu_fft.cu)
  target_link_libraries(sim_gpu_test_support PRIVATE sim_kernels)
  target_link_libraries(sim_test_support INTERFACE sim_gpu_test_support)
  add_library(gpu_fault MODULE support/gpu_fault.cu)
  set_target_properties(gpu_fault PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endif()

add_executable(advection_benchmark bench/advection_benchmark.cc)
target_link_libraries(advection_benchmark PRIVATE sim_test_support)
# The plain loop is the scalar yardstick: optimised, but not vectorised.
set_source_files_properties(bench/advection_benchmark.cc PROPERTIES COMPILE_OPTIONS "-O3;-fno-tree-vectorize")

find_library(FFTW_THREADS fftw3_omp HINTS ${fftw_LIBRARY_DIRS} REQUIRED)
find_library(FFTWF_THREADS fftw3f_omp HINTS ${fftw_LIBRARY_DIRS} REQUIRED)
add_executable(phase_field_benchmark bench/phase_field_benchmark.cc bench/fftw_pair.cc)
target_link_libraries(phase_field_benchmark PRIVATE sim_test_support sim_client CLI11::CLI11 ${FFTW_THREADS}
                      ${FFTWF_THREADS} PkgConfig::fftw)
if(SIM_WITH_CUDA)
  add_executable(gpu_benchmark bench/gpu_benchmark.cc bench/cufft_pair.cu bench/sample_kernel.cu)
  target_link_libraries(gpu_benchmark PRIVATE sim_test_support sim_client CLI11::CLI11 nlohmann_json::nlohmann_json
                        CUDA::cufft)
endif()

add_executable(edge_benchmark bench/edge_benchmark.cc)
target_link_libraries(edge_benchmark PRIVATE sim_test_support sim_client CLI11::CLI11 nlohmann_json::nlohmann_json)

add_executable(poisson_benchmark bench/poisson_benchmark.cc)
target_link_libraries(poisson_benchmark PRIVATE sim_test_support sim_client CLI11::CLI11)

add_executable(rank_benchmark bench/rank_benchmark.cc)
target_link_libraries(rank_benchmark PRIVATE sim_test_support sim_client CLI11::CLI11 nlohmann_json::nlohmann_json)

add_executable(service_benchmark bench/service_benchmark.cc bench/bare_stream.cc)
target_link_libraries(service_benchmark PRIVATE sim_client sim_server CLI11::CLI11)

add_executable(cluster_benchmark bench/cluster_benchmark.cc)
target_link_libraries(cluster_benchmark PRIVATE sim_client sim_server CLI11::CLI11)

# Another project builds these; here they only meet the warnings and the linter.
add_library(sim_linking_examples OBJECT ../examples/linking/advect.cc ../examples/linking/submit.cc)
target_link_libraries(sim_linking_examples PRIVATE sim_client)

find_package(GTest REQUIRED)

add_library(sim_fuzz_targets STATIC fuzz/targets.cc)
target_link_libraries(sim_fuzz_targets PUBLIC sim_client sim_files)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/fuzz)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/fuzz/seeds ${CMAKE_CURRENT_BINARY_DIR}/fuzz/seeds SYMBOLIC)

# Among the unit tests, and also alone, for ThreadSanitizer, which cannot see into gRPC and OpenMP.
add_library(sim_queue_tests OBJECT proto/relay_test.cc server/grading_queue_test.cc server/job_queue_test.cc
            server/other_hosts_test.cc server/ranks_queue_test.cc server/scheduling_test.cc server/store_test.cc)
target_link_libraries(sim_queue_tests PUBLIC sim_server GTest::gmock GTest::gtest_main)
add_executable(queue_tests EXCLUDE_FROM_ALL ../proto/rpc/relay.cc)  # and not sim_rpc, which is slow to build
target_link_libraries(queue_tests PRIVATE sim_queue_tests)

add_executable(unit_tests
  client/atom_file_test.cc
  client/history_test.cc
  client/mesh_file_test.cc
  client/problem_file_test.cc
  client/sweep_test.cc
  client/user_list_test.cc
  client/vtu_test.cc
  fuzz/seeds_test.cc
  kernels/advection_test.cc
  kernels/convergence_test.cc
  kernels/edges_test.cc
  kernels/euler_test.cc
  kernels/fft_test.cc
  kernels/first_order_test.cc
  kernels/fixed_steps_test.cc
  kernels/flow_test.cc
  kernels/formula_test.cc
  kernels/instruments_test.cc
  kernels/line_transform_test.cc
  kernels/mesh_picture_test.cc
  kernels/mesh_test.cc
  kernels/molecular_motion_test.cc
  kernels/molecular_pairs_test.cc
  kernels/npy_test.cc
  kernels/phase_field_accuracy_test.cc
  kernels/phase_field_differences_test.cc
  kernels/phase_field_noise_test.cc
  kernels/phase_field_run_test.cc
  kernels/picture_test.cc
  kernels/pointwise_test.cc
  kernels/poisson_accuracy_test.cc
  kernels/poisson_methods_test.cc
  kernels/process_test.cc
  kernels/ranked_solvers_test.cc
  kernels/ranks_test.cc
  kernels/solidification_test.cc
  kernels/text_test.cc
  kernels/transport_accuracy_test.cc
  kernels/transport_methods_test.cc
  proto/contest_spec_test.cc
  proto/euler_spec_test.cc
  proto/flow_spec_test.cc
  proto/molecular_spec_test.cc
  proto/phase_field_spec_test.cc
  proto/poisson_spec_test.cc
  proto/resources_spec_test.cc
  proto/solidification_spec_test.cc
  proto/spec_test.cc
  proto/transport_spec_test.cc
  proto/verdict_test.cc
  server/checkpoint_test.cc
  server/launch_test.cc
  server/live_previews_test.cc
  server/run_loop_test.cc
  server/settings_test.cc
  server/slurm_test.cc
  server/tuner_test.cc)
target_link_libraries(unit_tests PRIVATE sim_test_support sim_fuzz_targets sim_queue_tests sim_ranks PNG::PNG)

add_executable(validation_tests validation/large_grid_test.cc)
target_link_libraries(validation_tests PRIVATE sim_test_support GTest::gmock GTest::gtest_main)

if(CMAKE_CXX_FLAGS MATCHES fuzzer)
  foreach(target archive atoms contest formula mesh npy problem sweep table users)
    add_executable(${target}_fuzzer fuzz/fuzzer.cc)
    target_compile_definitions(${target}_fuzzer PRIVATE SIM_FUZZ_TARGET=${target})
    target_link_libraries(${target}_fuzzer PRIVATE sim_fuzz_targets)
    target_link_options(${target}_fuzzer PRIVATE -fsanitize=fuzzer)
  endforeach()
else()
  # Only Clang can link it, but every build compiles it, so that it keeps up.
  add_library(sim_fuzzer OBJECT fuzz/fuzzer.cc)
  target_compile_definitions(sim_fuzzer PRIVATE SIM_FUZZ_TARGET=problem)
  target_link_libraries(sim_fuzzer PRIVATE sim_fuzz_targets)
endif()
