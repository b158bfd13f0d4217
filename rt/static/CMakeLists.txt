# libprofpass_rt.a: the objects of the shared libraries again, as one object file.
#
# Each library is first linked by itself, and its hidden names are made local. So they can clash
# neither with another family's nor with a program's.

set(parts "")
foreach(library IN LISTS runtime_libraries)
  set(archives "")
  get_target_property(linked ${library} LINK_LIBRARIES)
  foreach(name IN LISTS linked)
    if(name MATCHES "^pp_")
      list(APPEND archives "$<TARGET_FILE:${name}>")
    endif()
  endforeach()
  add_custom_command(
    OUTPUT ${library}.o
    COMMAND "${CMAKE_LINKER}" -r -o ${library}.o "$<TARGET_OBJECTS:${library}>"
            --start-group ${archives} --end-group
    COMMAND "${CMAKE_OBJCOPY}" --localize-hidden ${library}.o
    DEPENDS ${library} COMMAND_EXPAND_LISTS VERBATIM)
  list(APPEND parts "${CMAKE_CURRENT_BINARY_DIR}/${library}.o")
endforeach()

add_library(pp_loader_calls OBJECT loader_calls.c)
set(wrapped dlopen dlclose dlsym dlerror dladdr dladdr1)
list(TRANSFORM wrapped PREPEND --wrap=)
# A program may bring an OpenMP tool of its own.
add_custom_command(
  OUTPUT runtime.o
  COMMAND "${CMAKE_LINKER}" -r -o runtime.o ${wrapped} ${parts} "$<TARGET_OBJECTS:pp_loader_calls>"
  COMMAND "${CMAKE_OBJCOPY}" --localize-hidden --weaken-symbol=ompt_start_tool --strip-debug runtime.o
  DEPENDS ${parts} pp_loader_calls "$<TARGET_OBJECTS:pp_loader_calls>" COMMAND_EXPAND_LISTS VERBATIM)

add_library(profpass_rt_static STATIC runtime.o)
set_target_properties(profpass_rt_static PROPERTIES OUTPUT_NAME profpass_rt LINKER_LANGUAGE C)
profpass_install(TARGETS profpass_rt_static ARCHIVE DESTINATION lib)
