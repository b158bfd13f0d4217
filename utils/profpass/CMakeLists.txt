find_path(JANSSON_INCLUDE_DIR jansson.h)
find_library(JANSSON_LIBRARY jansson)
if(NOT JANSSON_INCLUDE_DIR OR NOT JANSSON_LIBRARY)
  message(FATAL_ERROR "The profpass command needs jansson: apt-get install libjansson-dev")
endif()

# The reader stands alone, so that tests and fuzzers can link it.
add_library(pp_read_json STATIC read_json.c read_row.c)
target_include_directories(pp_read_json PRIVATE "${JANSSON_INCLUDE_DIR}")
target_link_libraries(pp_read_json PUBLIC pp_profile "${JANSSON_LIBRARY}")

file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/read_(json|row)\\.c$")
add_executable(profpass ${sources})
target_include_directories(profpass PRIVATE "${JANSSON_INCLUDE_DIR}")
target_link_libraries(profpass PRIVATE pp_naming pp_read_json)
target_compile_definitions(profpass PRIVATE PROFPASS_SOURCE_INCLUDE="${PROJECT_SOURCE_DIR}/include")

# The command prints its own manual page, completions and schema.
if(NOT CMAKE_CROSSCOMPILING)
  set(share "${PROJECT_BINARY_DIR}/share")
  file(MAKE_DIRECTORY "${share}/man/man1" "${share}/bash-completion/completions"
       "${share}/zsh/site-functions" "${share}/profpass")
  add_custom_command(TARGET profpass POST_BUILD WORKING_DIRECTORY "${share}" VERBATIM
    COMMAND profpass man > man/man1/profpass.1
    COMMAND profpass completion bash > bash-completion/completions/profpass
    COMMAND profpass completion zsh > zsh/site-functions/_profpass
    COMMAND profpass schema > profpass/profile.schema.json)
endif()
