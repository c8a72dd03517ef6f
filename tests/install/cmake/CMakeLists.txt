# SPDX-License-Identifier: MIT
cmake_minimum_required(VERSION 3.16)
project(consumer C CXX)

find_package(selfmon 0.2 REQUIRED COMPONENTS core bench gbench-main machine)

add_executable(core ../consumer.c)
target_compile_definitions(core PRIVATE CORE_ONLY)
target_link_libraries(core PRIVATE selfmon::core)

add_executable(consumer ../consumer.c)
target_link_libraries(consumer PRIVATE selfmon::selfmon)

add_executable(machine ../consumer.c)
target_compile_definitions(machine PRIVATE USE_MACHINE)
target_link_libraries(machine PRIVATE selfmon::machine)

add_executable(benchmark ../benchmark.c)
target_link_libraries(benchmark PRIVATE selfmon::bench)

add_executable(suite ../suite.cc)
target_link_libraries(suite PRIVATE selfmon::gbench-main)
