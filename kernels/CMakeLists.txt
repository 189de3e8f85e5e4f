# What clients and the daemon may use: no CUDA, no FFTW and no solvers.
add_library(sim_host STATIC
  advection/cpu_stepper.cc
  advection/problem.cc
  core/digest.cc
  core/error.cc
  core/file.cc
  core/process.cc
  core/text.cc
  core/version.cc
  device/cpu_backend.cc
  device/cpu_device.cc
  device/cpu_sort.cc
  device/profiler.cc
  elliptic/settings.cc
  euler/domain.cc
  euler/problem.cc
  euler/start.cc
  fft/modes.cc
  fft/slabs.cc
  field/array.cc
  field/box.cc
  field/colour_map.cc
  field/difference.cc
  field/digests.cc
  field/fortran_order.cc
  field/npy.cc
  field/npy_header.cc
  field/picture.cc
  flow/problem.cc
  flow/stability.cc
  flow/walls.cc
  formula/at_points.cc
  formula/evaluate.cc
  formula/formula.cc
  formula/parse.cc
  formula/program.cc
  mesh/airfoil.cc
  mesh/arrays.cc
  mesh/box.cc
  mesh/cell.cc
  mesh/dual.cc
  mesh/inputs.cc
  mesh/picture.cc
  mesh/source.cc
  mesh/topology.cc
  mesh/volumes.cc
  mesh/walls.cc
  molecular/cells.cc
  molecular/picture.cc
  molecular/potential.cc
  molecular/problem.cc
  molecular/start.cc
  phase_field/check_inputs.cc
  phase_field/differences.cc
  phase_field/explicit_limit.cc
  phase_field/lift.cc
  phase_field/linear_term.cc
  phase_field/local_terms.cc
  phase_field/polynomial.cc
  phase_field/problem.cc
  phase_field/rates.cc
  phase_field/schemes.cc
  phase_field/script.cc
  pointwise/calculus.cc
  pointwise/cpu_kernel.cc
  pointwise/cpu_program.cc
  pointwise/graph.cc
  pointwise/kernel.cc
  pointwise/simplify.cc
  poisson/problem.cc
  ranks/partition.cc
  ranks/subdomain.cc
  solidification/problem.cc
  solver/archive.cc
  solver/fixed_steps.cc
  solver/input_field.cc
  spectral/plan.cc
  stencil/plan.cc
  transport/domain.cc
  transport/forcing.cc
  transport/problem.cc)
set_source_files_properties(core/version.cc PROPERTIES COMPILE_DEFINITIONS SIM_VERSION="${PROJECT_VERSION}")
target_include_directories(sim_host PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}> $<INSTALL_INTERFACE:include/simserve>)
target_compile_features(sim_host INTERFACE cxx_std_20)
target_include_directories(sim_host SYSTEM PUBLIC $<BUILD_INTERFACE:${RANDOM123_INCLUDE_DIR}>)
target_link_libraries(sim_host PUBLIC fmt::fmt OpenMP::OpenMP_CXX
                      PRIVATE PNG::PNG PkgConfig::xxhash $<BUILD_INTERFACE:sim_header_libraries>)

add_library(sim_kernels STATIC
  advection/solver.cc
  advection/tiling.cc
  edges/bisection.cc
  edges/cpu_plan.cc
  edges/metis.cc
  edges/part_sizes.cc
  elliptic/aggregation/colouring.cc
  elliptic/aggregation/hierarchy.cc
  elliptic/aggregation/inverse.cc
  elliptic/aggregation/rim.cc
  elliptic/aggregation/schedule.cc
  elliptic/cpu_methods.cc
  elliptic/geometric/cpu_passes.cc
  elliptic/geometric/shares.cc
  elliptic/geometric/tables.cc
  elliptic/pockets.cc
  elliptic/tiles/tiling.cc
  euler/course.cc
  euler/solver.cc
  fft/cpu_fft.cc
  fft/cpu_passes.cc
  fft/transposition.cc
  flow/solver.cc
  krylov/subspace.cc
  krylov/convergence.cc
  molecular/course.cc
  molecular/solver.cc
  phase_field/diagnosis.cc
  phase_field/difference_solver.cc
  phase_field/integrator.cc
  phase_field/observation.cc
  phase_field/solver.cc
  pointwise/cuda_source.cc
  pointwise/cuda_terms.cc
  poisson/solver.cc
  ranks/contacts.cc
  ranks/cpu_carrier.cc
  ranks/exchange.cc
  ranks/spread_array.cc
  solidification/nuclei.cc
  solidification/solver.cc
  solver/step_control.cc
  spectral/line_shapes.cc
  spectral/line_source.cc
  spectral/machine.cc
  spectral/passes.cc
  spectral/round_trip.cc
  stencil/cpu_launch.cc
  stencil/cuda_source.cc
  stencil/machine.cc
  transport/matrix.cc
  transport/solver.cc)
target_link_libraries(sim_kernels PUBLIC sim_host PRIVATE PkgConfig::fftw ${METIS_LIBRARY})
target_include_directories(sim_kernels SYSTEM PRIVATE ${METIS_INCLUDE_DIR})

set_source_files_properties(advection/cpu_stepper.cc elliptic/cpu_methods.cc elliptic/geometric/cpu_passes.cc
                            flow/solver.cc PROPERTIES COMPILE_OPTIONS "-O3;-fno-trapping-math;-ffp-contract=fast")
set_source_files_properties(molecular/cells.cc molecular/solver.cc PROPERTIES
                            COMPILE_OPTIONS "-O3;-fno-trapping-math;-fno-math-errno;-ffp-contract=fast")
set_source_files_properties(euler/solver.cc transport/solver.cc PROPERTIES
                            COMPILE_OPTIONS "-fno-trapping-math;-fno-math-errno;-ffp-contract=fast")
set(spectral ${CMAKE_CURRENT_SOURCE_DIR}/spectral)
set_source_files_properties(spectral/line_source.cc PROPERTIES COMPILE_DEFINITIONS SIM_SPECTRAL_FOLDER="${spectral}"
                            OBJECT_DEPENDS "${spectral}/line_transform.cuh;${spectral}/line_kernel.cuh")
set_source_files_properties(fft/cpu_passes.cc spectral/machine.cc PROPERTIES COMPILE_OPTIONS -O3)
set_source_files_properties(field/array.cc PROPERTIES COMPILE_OPTIONS "-O3;-fno-trapping-math")
# Unfused, so that a value is the same at every SIMD level, and in every copy of its code.
set_source_files_properties(formula/at_points.cc formula/evaluate.cc pointwise/cpu_kernel.cc solidification/solver.cc
                            PROPERTIES
                            COMPILE_OPTIONS "-O3;-fno-trapping-math;-funroll-loops;-fno-math-errno;-ffp-contract=off")

if(SIM_WITH_CUDA)
  target_sources(sim_kernels PRIVATE
    advection/cuda_solver.cu
    advection/cuda_stepper.cu
    device/cuda_compiler.cc
    device/cuda_graph.cc
    device/cuda_library.cc
    device/cuda_memory.cc
    device/cuda_sort.cu
    device/cuda_staging.cc
    device/cuda_timeline.cc
    device/gpu_device.cc
    device/gpu_driver.cc
    edges/cuda_plan.cu
    elliptic/cuda_methods.cu
    elliptic/geometric/cuda_passes.cu
    euler/cuda_solver.cu
    fft/cuda_fft.cu
    flow/cuda_solver.cu
    formula/fill.cu
    molecular/cuda_solver.cu
    pointwise/cuda_kernel.cu
    poisson/cuda_solver.cu
    ranks/cuda_carrier.cu
    ranks/nccl_routes.cc
    ranks/staged_routes.cc
    solidification/cuda_solver.cu
    spectral/cuda_lines.cu
    spectral/cuda_machine.cu
    stencil/cuda_machine.cu
    transport/cuda_solver.cu)
  set_source_files_properties(euler/cuda_solver.cu formula/fill.cu solidification/cuda_solver.cu
                              transport/cuda_solver.cu PROPERTIES COMPILE_OPTIONS --fmad=false)
  target_compile_definitions(sim_kernels PUBLIC SIM_WITH_CUDA)
  target_link_libraries(sim_kernels PUBLIC $<BUILD_INTERFACE:CUDA::cudart_static>
                        "$<INSTALL_INTERFACE:$<INSTALL_PREFIX>/lib/simserve/libcudart_static.a;dl;pthread;rt>")
  # cuFFT and NVRTC are opened from a program's DT_RPATH which, unlike DT_RUNPATH, also serves what they open in turn.
  target_link_options(sim_kernels INTERFACE LINKER:--disable-new-dtags)
else()
  target_sources(sim_kernels PRIVATE device/no_gpu_device.cc)
endif()
