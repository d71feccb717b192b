# A project that knows only the installed package.
cmake_minimum_required(VERSION 3.16)
project(client C)
find_package(ptxc 0.1 REQUIRED)

add_executable(shared_client client.c)
target_link_libraries(shared_client PRIVATE ptxc::ptxc)
add_executable(static_client client.c)
target_link_libraries(static_client PRIVATE ptxc::static)
