# What every kind of install holds, by component, and the Debian packages. Programs find share/ beside their bin/.

set(source ${PROJECT_SOURCE_DIR})
set(pages ${PROJECT_BINARY_DIR}/share/man/man1)

# The manual's links need the layout of the sources.
install(TARGETS simctl simfiles DESTINATION bin COMPONENT client)
install(FILES ${source}/README.md ${PROJECT_BINARY_DIR}/share/simserve/api.binpb DESTINATION share/simserve
        COMPONENT client)
install(DIRECTORY ${source}/docs ${source}/examples DESTINATION share/simserve COMPONENT client
        PATTERN __pycache__ EXCLUDE)
install(DIRECTORY ${source}/proto/sim/config ${source}/proto/sim/v1 DESTINATION share/simserve/proto/sim
        COMPONENT client)
install(DIRECTORY ${source}/client/python/simserve DESTINATION share/simserve/python COMPONENT client
        PATTERN __pycache__ EXCLUDE)
install(FILES ${source}/client/python/pyproject.toml DESTINATION share/simserve/python COMPONENT client)
install(FILES ${source}/client/simctl/completion/simctl.bash DESTINATION share/bash-completion/completions RENAME simctl
        COMPONENT client)
install(FILES ${source}/client/simctl/completion/_simctl DESTINATION share/zsh/site-functions COMPONENT client)
install(DIRECTORY ${pages} DESTINATION share/man COMPONENT client FILES_MATCHING PATTERN simctl*)

install(TARGETS simbox simserve simworker DESTINATION bin COMPONENT server)
install(DIRECTORY ${source}/server/web/page DESTINATION share/simserve COMPONENT server)
install(DIRECTORY systemd DESTINATION share/simserve/deploy COMPONENT server)
install(DIRECTORY ${pages} DESTINATION share/man COMPONENT server FILES_MATCHING PATTERN simserve* PATTERN simworker*)

if(TARGET simrank)
  install(TARGETS simrank DESTINATION bin COMPONENT mpi)
endif()

if(SIM_WITH_CUDA)
  # A toolkit within the sources may go with them, so an install then takes along what workers open.
  set(install_rpath $ORIGIN/../lib/simserve /usr/local/cuda/lib64)
  cmake_path(IS_PREFIX source ${CUDAToolkit_LIBRARY_DIR} toolkit_is_ours)
  if(NOT toolkit_is_ours)
    list(INSERT install_rpath 1 ${CUDAToolkit_LIBRARY_DIR})
    set(only_if_named EXCLUDE_FROM_ALL)
  endif()
  foreach(program simrank simworker)
    if(TARGET ${program})
      set_target_properties(${program} PROPERTIES BUILD_RPATH ${CUDAToolkit_LIBRARY_DIR} INSTALL_RPATH "${install_rpath}")
    endif()
  endforeach()
  set(names cufft.so.?? nvJitLink.so.?? nvrtc.so.?? nvrtc-builtins.so.??.?)
  list(TRANSFORM names PREPEND ${CUDAToolkit_LIBRARY_DIR}/lib)
  file(GLOB opened ${names})
  foreach(library IN LISTS opened)
    cmake_path(GET library FILENAME name)
    file(REAL_PATH ${library} library)
    install(FILES ${library} DESTINATION lib/simserve RENAME ${name} COMPONENT cuda ${only_if_named})
  endforeach()
  install(FILES $<TARGET_LINKER_FILE:CUDA::cudart_static> DESTINATION lib/simserve COMPONENT development)
endif()

# For other projects.
include(CMakePackageConfigHelpers)
function(export_libraries part)
  install(TARGETS ${ARGN} EXPORT ${part} DESTINATION lib/simserve COMPONENT development)
  install(EXPORT ${part} NAMESPACE Simserve:: DESTINATION lib/cmake/Simserve COMPONENT development)
endfunction()
set_target_properties(sim_client PROPERTIES EXPORT_NAME client)
set_target_properties(sim_kernels PROPERTIES EXPORT_NAME kernels)
export_libraries(host sim_host)
export_libraries(kernels sim_kernels)
export_libraries(client gpucapi sim_archive sim_client sim_formats sim_libarchive sim_rpc sim_spec sim_tls sim_toolkit)
write_basic_package_version_file(SimserveConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES SimserveConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/SimserveConfigVersion.cmake
        DESTINATION lib/cmake/Simserve COMPONENT development)
install(DIRECTORY ${source}/client ${source}/kernels ${source}/proto ${PROJECT_BINARY_DIR}/generated/sim
        DESTINATION include/simserve COMPONENT development FILES_MATCHING PATTERN *.h PATTERN *.cuh
        REGEX "/(client/(contest/sample|python|simctl|simfiles)|proto/(cli|sim)|sim/worker)$" EXCLUDE)

# Of the libraries that are compiled in, for what is passed on from a Debian host.
foreach(package libabsl-dev libacl1-dev libarchive-dev libbz2-dev libcli11-dev libfmt-dev libgrpc++-dev liblz4-dev
                liblzma-dev libprotobuf-dev librandom123-dev libseccomp-dev libzstd-dev nettle-dev nlohmann-json3-dev
                tao-pegtl-dev)
  install(FILES /usr/share/doc/${package}/copyright DESTINATION share/simserve/licences RENAME ${package}
          COMPONENT licences EXCLUDE_FROM_ALL OPTIONAL)
endforeach()

# These two components are for the Debian packages alone.
install(FILES ${source}/client/simctl/completion/_simctl DESTINATION share/zsh/vendor-completions COMPONENT zsh
        EXCLUDE_FROM_ALL)
install(FILES systemd/simserve.service DESTINATION /lib/systemd/system COMPONENT service EXCLUDE_FROM_ALL)
install(FILES systemd/simserve.txtpb DESTINATION /etc COMPONENT service EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Simserve project" CACHE STRING "The maintainer of the Debian packages")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Queue of simulations on GPUs")
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ
    WORLD_EXECUTE)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_COMPONENTS_ALL client licences server service zsh)
if(TARGET simrank)
  list(APPEND CPACK_COMPONENTS_ALL mpi)
endif()
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_DEBIAN_CLIENT_DESCRIPTION "simctl, which submits problems to a server, with the examples and the manual.")
set(CPACK_DEBIAN_CLIENT_PACKAGE_RECOMMENDS "python3-matplotlib, python3-numpy, xdg-utils")
set(CPACK_DEBIAN_CLIENT_PACKAGE_SUGGESTS simserve-server)
set(CPACK_DEBIAN_SERVER_DESCRIPTION "The daemon, its workers and web page, and a systemd unit that is not enabled.")
set(CPACK_DEBIAN_SERVER_PACKAGE_DEPENDS "simserve-client (= ${PROJECT_VERSION}), passwd")
set(CPACK_DEBIAN_SERVER_PACKAGE_RECOMMENDS "bubblewrap, g++, make")
set(CPACK_DEBIAN_SERVER_PACKAGE_SUGGESTS simserve-mpi)
set(control conffiles postinst postrm prerm)
list(TRANSFORM control PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/debian/ OUTPUT_VARIABLE CPACK_DEBIAN_SERVER_PACKAGE_CONTROL_EXTRA)
set(CPACK_DEBIAN_MPI_DESCRIPTION "simrank, which shares one problem among devices.")
set(CPACK_DEBIAN_MPI_PACKAGE_DEPENDS "simserve-server (= ${PROJECT_VERSION}), openmpi-bin")

foreach(component CLIENT LICENCES ZSH)
  set(CPACK_COMPONENT_${component}_GROUP client)
endforeach()
foreach(component SERVER SERVICE)
  set(CPACK_COMPONENT_${component}_GROUP server)
endforeach()
include(CPack)
