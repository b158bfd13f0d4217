# find_package(profpass): defines profpass_instrument() and the target profpass::headers.
include("${CMAKE_CURRENT_LIST_DIR}/profpassInstrument.cmake")
get_filename_component(profpass_PREFIX "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(profpass_PREFIX "${profpass_PREFIX}/../../.." ABSOLUTE)
_profpass_declare("${profpass_PREFIX}")
