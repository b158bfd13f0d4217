# A user's project. It fetches profpass from FETCH if that is set, and otherwise finds it.
cmake_minimum_required(VERSION 3.20)
project(user C)
add_compile_options(-Werror -Wall -Wpedantic)

if(FETCH)
  include(FetchContent)
  FetchContent_Declare(profpass GIT_REPOSITORY "${FETCH}" GIT_TAG main)
  FetchContent_MakeAvailable(profpass)
else()
  find_package(profpass 0.1 REQUIRED)
endif()

add_executable(app ../app.c)
profpass_instrument(app RULES "${RULES}")

add_executable(static ../app.c)
target_link_options(static PRIVATE -static)
profpass_instrument(static STATIC)

add_executable(plain ../app.c)
target_link_libraries(plain PRIVATE profpass::headers)
