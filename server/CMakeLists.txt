add_library(sim_runner STATIC runner/run_loop.cc)
target_link_libraries(sim_runner PUBLIC sim_host)
