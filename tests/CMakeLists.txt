find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB lists CONFIGURE_DEPENDS */*/CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
