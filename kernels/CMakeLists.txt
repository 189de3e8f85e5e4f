# What clients and the daemon may use: no CUDA and no solvers.
add_library(sim_host STATIC
  advection/problem.cc
  core/digest.cc
  core/error.cc
  core/file.cc
  core/process.cc
  core/text.cc
  core/version.cc
  field/array.cc
  field/colour_map.cc
  field/difference.cc
  field/fortran_order.cc
  field/npy.cc
  field/npy_header.cc
  field/picture.cc
  formula/evaluate.cc
  formula/formula.cc
  formula/parse.cc
  formula/program.cc
  solver/fixed_steps.cc
  solver/input_field.cc)
set_source_files_properties(core/version.cc PROPERTIES COMPILE_DEFINITIONS SIM_VERSION="${PROJECT_VERSION}")
target_include_directories(sim_host PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(sim_host SYSTEM PUBLIC ${RANDOM123_INCLUDE_DIR})
target_link_libraries(sim_host PUBLIC fmt::fmt OpenMP::OpenMP_CXX
                      PRIVATE nlohmann_json::nlohmann_json PNG::PNG PkgConfig::xxhash taocpp::pegtl)

add_library(sim_kernels STATIC
  advection/cpu_stepper.cc
  advection/solver.cc
  advection/tiling.cc
  device/cpu_backend.cc
  device/cpu_device.cc)
target_link_libraries(sim_kernels PUBLIC sim_host)

set_source_files_properties(advection/cpu_stepper.cc PROPERTIES COMPILE_OPTIONS "-O3;-fno-trapping-math;-ffp-contract=fast")
# Unfused, so that a formula has the same value at every SIMD level.
set_source_files_properties(formula/evaluate.cc PROPERTIES COMPILE_OPTIONS "-O3;-fno-trapping-math;-fno-math-errno;-ffp-contract=off")

if(SIM_WITH_CUDA)
  target_sources(sim_kernels PRIVATE
    advection/cuda_solver.cu
    advection/cuda_stepper.cu
    device/gpu_device.cc
    formula/fill.cu)
  set_source_files_properties(formula/fill.cu PROPERTIES COMPILE_OPTIONS --fmad=false)
  target_compile_definitions(sim_kernels PUBLIC SIM_WITH_CUDA)
  target_link_libraries(sim_kernels PUBLIC CUDA::cudart_static)
else()
  target_sources(sim_kernels PRIVATE device/no_gpu_device.cc)
endif()
