# How all of profpass is compiled, whatever a project that includes it has chosen for itself.
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_UNITY_BUILD OFF)
# The static runtime is put together from machine code.
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)

# The parts find each other by name and place. An expression stops CMake from adding a folder for
# each configuration.
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/lib>")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/lib>")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/bin>")
set(CMAKE_DEBUG_POSTFIX "")

set(unwanted -flto)
if(NOT pp_top_level)
  string(APPEND unwanted "|-Werror|-fsanitize|-pedantic|-static|-stdlib=")
  set_directory_properties(PROPERTIES COMPILE_OPTIONS "" COMPILE_DEFINITIONS "" LINK_OPTIONS ""
                                      INCLUDE_DIRECTORIES "")
endif()
foreach(kind C CXX EXE_LINKER SHARED_LINKER MODULE_LINKER)
  if(CMAKE_${kind}_FLAGS MATCHES "${unwanted}")
    string(REGEX REPLACE "(^| )(${unwanted})[^ ]*" "" CMAKE_${kind}_FLAGS "${CMAKE_${kind}_FLAGS}")
  endif()
endforeach()

add_compile_definitions(_GNU_SOURCE PROFPASS_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra $<$<BOOL:${PROFPASS_WERROR}>:-Werror>)
include_directories("${PROJECT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}")
