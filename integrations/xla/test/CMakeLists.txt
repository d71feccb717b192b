# Builds the adapter against LLVM 22, Abseil, the installed ptxc, and a stand-in for XLA.
cmake_minimum_required(VERSION 3.18)
project(adapter CXX)
set(CMAKE_CXX_STANDARD 17)
find_package(ptxc REQUIRED)
find_package(absl REQUIRED)
foreach(item includedir libfiles)
  execute_process(COMMAND llvm-config-22 --${item}
    OUTPUT_VARIABLE llvm_${item} OUTPUT_STRIP_TRAILING_WHITESPACE)
endforeach()

set(tree ${CMAKE_BINARY_DIR}/tree)
foreach(header
    absl/log/log.h
    xla/service/gpu/llvm_gpu_backend/nvptx_backend.h
    xla/service/gpu/llvm_gpu_backend/nvptx_libdevice_path.h
    xla/service/llvm_ir/llvm_command_line_options.h
    xla/stream_executor/device_description.h
    xla/stream_executor/semantic_version.h
    xla/xla.pb.h)
  file(CONFIGURE OUTPUT ${tree}/${header} CONTENT "#include \"xla_stand_in.h\"\n")
endforeach()
configure_file(../ptxc_backend.h ${tree}/xla/service/gpu/llvm_gpu_backend/ptxc_backend.h COPYONLY)

add_executable(adapter main.cc ../ptxc_backend.cc)
target_compile_options(adapter PRIVATE -Wall -Wextra -Werror)
target_include_directories(adapter PRIVATE ${tree} .)
target_include_directories(adapter SYSTEM PRIVATE ${llvm_includedir})
target_link_libraries(adapter PRIVATE ptxc::ptxc absl::statusor absl::strings ${llvm_libfiles})
