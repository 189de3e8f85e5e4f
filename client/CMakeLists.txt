# What simctl and simfiles share.
add_library(sim_formats STATIC formats/array_format.cc formats/csv.cc)
target_link_libraries(sim_formats PUBLIC sim_host PRIVATE $<BUILD_INTERFACE:sim_header_libraries>)

add_library(sim_files STATIC
  simfiles/hdf5.cc
  simfiles/hdf5_reader.cc
  simfiles/hdf5_writer.cc
  simfiles/images.cc
  simfiles/numpy_reader.cc
  simfiles/png_reader.cc
  simfiles/readers.cc
  simfiles/spool.cc
  simfiles/table_cells.cc
  simfiles/table_reader.cc
  simfiles/tiff_reader.cc)
target_include_directories(sim_files SYSTEM PUBLIC ${HDF5_INCLUDE_DIR})
target_link_libraries(sim_files PUBLIC sim_formats ${HDF5_LIBRARY}
                      PRIVATE sim_spec sim_libarchive nlohmann_json::nlohmann_json PNG::PNG TIFF::TIFF)
add_executable(simfiles simfiles/main.cc)
target_link_libraries(simfiles PRIVATE sim_files)

add_library(sim_client STATIC
  atom_results.cc
  client.cc
  contest/calls.cc
  contest/exports.cc
  contest/student_files.cc
  contest/toolkit.cc
  divergence_plot.cc
  download.cc
  examples.cc
  exports/fetched_run.cc
  exports/hdf5_export.cc
  exports/hdf5_file.cc
  exports/vtk_export.cc
  formats/array_file.cc
  formats/atom_file.cc
  formats/atom_frames.cc
  formats/gmsh.cc
  formats/gmsh_contents.cc
  formats/gmsh_input.cc
  formats/gmsh_sections.cc
  formats/lammps_data.cc
  formats/lammps_dump.cc
  formats/mesh_file.cc
  formats/mesh_parts.cc
  formats/message_syntax.cc
  formats/problem_file.cc
  formats/quantities.cc
  formats/scanner.cc
  formats/su2.cc
  formats/user_list.cc
  formats/vtk_file.cc
  formats/vtu.cc
  formats/xyz_reader.cc
  formats/xyz_writer.cc
  history.cc
  input_files.cc
  local_daemon.cc
  logins.cc
  overrides.cc
  result_files.cc
  result_folder.cc
  selection.cc
  simfiles_call.cc
  snapshot_index.cc
  sweep.cc
  sweep_table.cc
  trace.cc)
target_link_libraries(sim_client PUBLIC sim_rpc sim_archive sim_formats
                      PRIVATE gpucapi OpenSSL::Crypto $<BUILD_INTERFACE:sim_header_libraries>)

set(sample ${CMAKE_CURRENT_SOURCE_DIR}/contest/sample)
target_compile_definitions(sim_client PRIVATE SIM_SAMPLE_FOLDER="${sample}")
set_source_files_properties(contest/toolkit.cc PROPERTIES OBJECT_DEPENDS
                            "${sample}/Makefile;${sample}/main.cc;${sample}/gpu.cu;${sample}/Seismic.pal")
# Students build the sample; here it only meets the warnings and the linter.
add_library(sim_sample OBJECT contest/sample/main.cc)
target_include_directories(sim_sample PRIVATE ${PROJECT_SOURCE_DIR}/proto/toolkit)
target_compile_definitions(sim_sample PRIVATE WITH_GPU)
if(SIM_WITH_CUDA)
  target_sources(sim_sample PRIVATE contest/sample/gpu.cu)
endif()

add_executable(simctl
  simctl/check_command.cc
  simctl/cluster_command_line.cc
  simctl/command_line.cc
  simctl/compare.cc
  simctl/comparison.cc
  simctl/completion.cc
  simctl/console.cc
  simctl/contest_command_line.cc
  simctl/contest_commands.cc
  simctl/contest_creation.cc
  simctl/contest_reports.cc
  simctl/doctor.cc
  simctl/example_command.cc
  simctl/export_command.cc
  simctl/follow.cc
  simctl/follow_group.cc
  simctl/grade_commands.cc
  simctl/group_report.cc
  simctl/job_commands.cc
  simctl/loaded_problems.cc
  simctl/login_commands.cc
  simctl/main.cc
  simctl/operands.cc
  simctl/problem_commands.cc
  simctl/progress_view.cc
  simctl/reference_commands.cc
  simctl/render_command.cc
  simctl/render_command_line.cc
  simctl/reports.cc
  simctl/server_commands.cc
  simctl/session.cc
  simctl/slurm_report.cc
  simctl/speed_reports.cc
  simctl/starting_command_line.cc
  simctl/submit_commands.cc
  simctl/tune_command.cc
  simctl/user_commands.cc
  simctl/verification.cc
  simctl/web_command.cc
  simctl/worker_commands.cc)
target_link_libraries(simctl PRIVATE sim_client sim_cli nlohmann_json::nlohmann_json)
add_dependencies(simctl simfiles sim_api_comments)
add_man_pages(simctl)

# Loading gRPC's fifty shared libraries takes a quarter of a small job's round trip, so simctl links their archives.
cmake_path(GET GRPC_REFLECTION PARENT_PATH grpc_folder)
set(archives ${grpc_STATIC_LIBRARIES} ${protobuf_STATIC_LIBRARIES})
list(FILTER archives INCLUDE REGEX "^(absl_|address_sorting|gpr|grpc|protobuf|upb)")
list(REMOVE_DUPLICATES archives)
list(TRANSFORM archives REPLACE ".+" "${grpc_folder}/lib\\0.a")
foreach(archive IN LISTS archives)
  if(NOT EXISTS ${archive})
    message(STATUS "Simserve: simctl uses gRPC's shared libraries, as ${archive} is missing")
    return()
  endif()
endforeach()
target_link_libraries(simctl PRIVATE sim_rpc sim_spec "$<LINK_GROUP:RESCAN,${archives}>")
target_link_options(simctl PRIVATE LINKER:--as-needed)
