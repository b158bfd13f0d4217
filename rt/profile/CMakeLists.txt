# Linked into the runtime and into the command. All of it is cold, so it is built for size.
file(GLOB sources CONFIGURE_DEPENDS *.c views/*.c)
add_library(pp_profile STATIC ${sources})
target_compile_options(pp_profile PRIVATE -Os -ffunction-sections -fdata-sections)
