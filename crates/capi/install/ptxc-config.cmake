# Defines ptxc::ptxc, the shared library, and ptxc::static.
if(TARGET ptxc::ptxc)
  return()
endif()
get_filename_component(_ptxc_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

add_library(ptxc::ptxc SHARED IMPORTED)
set_target_properties(ptxc::ptxc PROPERTIES
  IMPORTED_LOCATION "${_ptxc_prefix}/lib/libptxc.so.1"
  IMPORTED_SONAME libptxc.so.1
  INTERFACE_INCLUDE_DIRECTORIES "${_ptxc_prefix}/include")

add_library(ptxc::static STATIC IMPORTED)
set_target_properties(ptxc::static PROPERTIES
  IMPORTED_LOCATION "${_ptxc_prefix}/lib/libptxc.a"
  INTERFACE_INCLUDE_DIRECTORIES "${_ptxc_prefix}/include"
  INTERFACE_LINK_LIBRARIES "pthread;dl;m")
unset(_ptxc_prefix)
