# Names the addresses in a profile, for the callers family and the command alike, by a helper.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(pp_naming STATIC ${sources})
target_link_libraries(pp_naming PUBLIC pp_profile)

find_path(LIBDW_INCLUDE_DIR elfutils/libdwfl.h)
find_library(LIBDW_LIBRARY dw)
if(NOT LIBDW_INCLUDE_DIR OR NOT LIBDW_LIBRARY)
  message(WARNING "Without libdw, profiles will lack callers: apt-get install libdw-dev")
  return()
endif()
file(GLOB sources CONFIGURE_DEPENDS symbolizer/*.c)
add_executable(profpass-symbolizer ${sources})
target_include_directories(profpass-symbolizer PRIVATE "${LIBDW_INCLUDE_DIR}")
target_link_libraries(profpass-symbolizer PRIVATE "${LIBDW_LIBRARY}" ${CMAKE_DL_LIBS})
set_target_properties(profpass-symbolizer PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
add_dependencies(pp_naming profpass-symbolizer)
