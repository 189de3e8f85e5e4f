set(messages
  sim/v1/advection sim/v1/array sim/v1/boundary sim/v1/contest sim/v1/device sim/v1/entry sim/v1/euler
  sim/v1/incompressible_flow sim/v1/input_field sim/v1/job sim/v1/mesh sim/v1/molecular_dynamics sim/v1/phase_field
  sim/v1/poisson sim/v1/preview sim/v1/problem sim/v1/profile sim/v1/reduction sim/v1/resources sim/v1/slurm
  sim/v1/solidification sim/v1/transport sim/v1/user sim/config/v1/config sim/config/v1/logins sim/worker/v1/judging
  sim/worker/v1/ranks)
set(services
  sim/v1/array_service sim/v1/contest_service sim/v1/job_service sim/v1/reference_service sim/v1/server_service
  sim/v1/user_service sim/v1/worker_token_service sim/worker/v1/host_service sim/worker/v1/worker_service)

set(generated ${PROJECT_BINARY_DIR}/generated)
set(all ${messages} ${services})
list(TRANSFORM all APPEND .proto OUTPUT_VARIABLE protos)
list(TRANSFORM all REPLACE ".+" "${generated}/\\0.pb.cc" OUTPUT_VARIABLE message_sources)
list(TRANSFORM services REPLACE ".+" "${generated}/\\0.grpc.pb.cc" OUTPUT_VARIABLE service_sources)
set(outputs ${message_sources} ${service_sources})
list(TRANSFORM outputs REPLACE "cc$" h OUTPUT_VARIABLE headers)
file(MAKE_DIRECTORY ${generated})

# The Python modules are for the tests of the API.
add_custom_command(
  OUTPUT ${outputs} ${headers}
  COMMAND ${PROTOC} --cpp_out=${generated} --python_out=${generated} --grpc_out=${generated}
          --plugin=protoc-gen-grpc=${GRPC_CPP_PLUGIN} ${protos}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  DEPENDS ${protos}
  COMMENT "Generating the API")
set_source_files_properties(${outputs} PROPERTIES COMPILE_OPTIONS "-w;-O1")

# What a problem means, and addresses. No gRPC.
add_library(sim_spec STATIC
  ${message_sources}
  rpc/address.cc
  spec/advection.cc
  spec/atoms.cc
  spec/boundaries.cc
  spec/contests.cc
  spec/entries.cc
  spec/euler.cc
  spec/flow.cc
  spec/groups.cc
  spec/job_results.cc
  spec/linear_solve.cc
  spec/mesh.cc
  spec/messages.cc
  spec/molecular.cc
  spec/output.cc
  spec/painter.cc
  spec/phase_field.cc
  spec/poisson.cc
  spec/reduction.cc
  spec/resources.cc
  spec/resume.cc
  spec/sections.cc
  spec/solidification.cc
  spec/spec.cc
  spec/text_format.cc
  spec/transport.cc
  spec/users.cc
  spec/verdict.cc)
target_include_directories(sim_spec SYSTEM PUBLIC $<BUILD_INTERFACE:${generated}>)
target_link_libraries(sim_spec PUBLIC sim_host PkgConfig::protobuf)
if(CMAKE_CXX_FLAGS MATCHES "sanitize=thread")
  # Or Protobuf's headers lay maps out otherwise than its library does.
  target_compile_options(sim_spec PUBLIC -U__SANITIZE_THREAD__)
endif()

# With its comments, for `simctl example`.
set(api ${PROJECT_BINARY_DIR}/share/simserve/api.binpb)
add_custom_command(
  OUTPUT ${api}
  COMMAND ${PROTOC} --descriptor_set_out=${api} --include_imports --include_source_info sim/v1/problem.proto
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  DEPENDS ${protos})
add_custom_target(sim_api_comments DEPENDS ${api})

# What the programs' command lines share.
add_library(sim_cli STATIC cli/manual.cc)
target_link_libraries(sim_cli PUBLIC sim_host CLI11::CLI11)

function(add_man_pages program)
  add_custom_command(TARGET ${program} POST_BUILD COMMAND ${program} --manual ${PROJECT_BINARY_DIR}/share/man/man1)
endfunction()

# Certificates and tokens. No gRPC.
add_library(sim_tls STATIC tls/certificate.cc tls/server_context.cc tls/token.cc)
target_link_libraries(sim_tls PUBLIC sim_host PRIVATE OpenSSL::SSL)

# What both ends of a connection share.
add_library(sim_rpc STATIC
  ${service_sources}
  rpc/calls.cc
  rpc/channel.cc
  rpc/connection.cc
  rpc/relay.cc
  rpc/remote_arrays.cc)
target_link_libraries(sim_rpc PUBLIC sim_spec sim_tls PkgConfig::grpc)

# The contest's toolkit: the library that students link, and that with its header as part of a program.
add_library(gpucapi STATIC toolkit/bmp.c toolkit/gpucapi.c toolkit/judged.c toolkit/practice.c)
set_target_properties(gpucapi PROPERTIES POSITION_INDEPENDENT_CODE ON INTERPROCEDURAL_OPTIMIZATION OFF)
target_compile_definitions(gpucapi PRIVATE SIM_VERSION="${PROJECT_VERSION}")
target_compile_options(gpucapi PRIVATE -O2 -fno-sanitize=all)
target_include_directories(gpucapi PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)

set(toolkit_header ${CMAKE_CURRENT_SOURCE_DIR}/toolkit/gpucapi.h)
set(toolkit_library ${CMAKE_CURRENT_BINARY_DIR}/libgpucapi.a)
add_library(sim_toolkit STATIC toolkit/embedded.cc)
add_dependencies(sim_toolkit gpucapi)
set_source_files_properties(toolkit/embedded.cc PROPERTIES OBJECT_DEPENDS "${toolkit_header};${toolkit_library}")
target_compile_definitions(sim_toolkit PRIVATE SIM_TOOLKIT_HEADER="${toolkit_header}"
                           SIM_TOOLKIT_LIBRARY="${toolkit_library}")
target_compile_options(sim_toolkit PRIVATE -fno-sanitize=all)
target_include_directories(sim_toolkit PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)

# simbox compiles these again, to do without sim_host's libraries.
set(archive_sources toolkit/pack.cc toolkit/source_tree.cc toolkit/unpack.cc)
add_library(sim_archive STATIC ${archive_sources})
target_link_libraries(sim_archive PUBLIC sim_host sim_toolkit PRIVATE sim_libarchive)
list(TRANSFORM archive_sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set(SIM_ARCHIVE_SOURCES ${archive_sources} PARENT_SCOPE)
