add_library(sim_test_support INTERFACE)
target_link_libraries(sim_test_support INTERFACE sim_kernels sim_runner)
if(SIM_WITH_CUDA)
  add_library(sim_gpu_test_support STATIC support/gpu_fft.cu support/gpu_tilings.cu bench/sample_kernel.cu)
  target_link_libraries(sim_gpu_test_support PRIVATE sim_kernels)
  target_link_libraries(sim_test_support INTERFACE sim_gpu_test_support)
endif()

add_executable(advection_benchmark bench/advection_benchmark.cc)
target_link_libraries(advection_benchmark PRIVATE sim_test_support CLI11::CLI11)
# The plain loop is the scalar yardstick: optimised, but not vectorised.
set_source_files_properties(bench/advection_benchmark.cc PROPERTIES COMPILE_OPTIONS "-O3;-fno-tree-vectorize")

find_library(FFTW_THREADS fftw3_omp HINTS ${fftw_LIBRARY_DIRS} REQUIRED)
find_library(FFTWF_THREADS fftw3f_omp HINTS ${fftw_LIBRARY_DIRS} REQUIRED)
add_executable(phase_field_benchmark bench/phase_field_benchmark.cc bench/fftw_pair.cc)
target_link_libraries(phase_field_benchmark PRIVATE sim_test_support sim_client CLI11::CLI11 ${FFTW_THREADS}
                      ${FFTWF_THREADS} PkgConfig::fftw)
if(SIM_WITH_CUDA)
  target_sources(phase_field_benchmark PRIVATE bench/cufft_pair.cu)
  target_link_libraries(phase_field_benchmark PRIVATE CUDA::cufft)
endif()

add_executable(poisson_benchmark bench/poisson_benchmark.cc)
target_link_libraries(poisson_benchmark PRIVATE sim_test_support sim_client CLI11::CLI11)

find_package(GTest REQUIRED)

add_executable(unit_tests
  client/problem_file_test.cc
  kernels/advection_test.cc
  kernels/convergence_test.cc
  kernels/fft_test.cc
  kernels/fixed_steps_test.cc
  kernels/flow_test.cc
  kernels/formula_test.cc
  kernels/npy_test.cc
  kernels/phase_field_accuracy_test.cc
  kernels/phase_field_noise_test.cc
  kernels/phase_field_run_test.cc
  kernels/picture_test.cc
  kernels/pointwise_test.cc
  kernels/poisson_accuracy_test.cc
  kernels/poisson_methods_test.cc
  kernels/text_test.cc
  proto/flow_spec_test.cc
  proto/phase_field_spec_test.cc
  proto/poisson_spec_test.cc
  proto/spec_test.cc
  proto/verdict_test.cc
  server/job_queue_test.cc
  server/run_loop_test.cc)
target_link_libraries(unit_tests PRIVATE sim_test_support sim_client sim_server GTest::gmock GTest::gtest_main)

add_executable(validation_tests validation/large_grid_test.cc)
target_link_libraries(validation_tests PRIVATE sim_test_support GTest::gmock GTest::gtest_main)

# Compiled in every build, so that it keeps up. Only Clang can link it.
add_library(fuzz_readers OBJECT fuzz/readers_fuzzer.cc)
target_link_libraries(fuzz_readers PUBLIC sim_client)
if(CMAKE_CXX_FLAGS MATCHES fuzzer)
  add_executable(readers_fuzzer)
  target_link_libraries(readers_fuzzer PRIVATE fuzz_readers)
  target_link_options(readers_fuzzer PRIVATE -fsanitize=fuzzer)
endif()
