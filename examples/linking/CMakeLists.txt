# Two programs of another project: cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.24)
project(linking CXX)

find_package(Simserve 0.1 REQUIRED COMPONENTS client kernels)

add_executable(submit submit.cc)
target_link_libraries(submit PRIVATE Simserve::client)

add_executable(advect advect.cc)
target_link_libraries(advect PRIVATE Simserve::kernels)
