# Generates "pprof.pb-c.h" and its code with PROTOC_C.
set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
add_custom_command(
  OUTPUT ${generated}/pprof.pb-c.c ${generated}/pprof.pb-c.h
  COMMAND ${PROTOC_C} --proto_path=${PROJECT_SOURCE_DIR}/src/profile --c_out=${generated}
          pprof.proto
  DEPENDS src/profile/pprof.proto)
target_sources(perch_core PRIVATE ${generated}/pprof.pb-c.c)
target_include_directories(perch_core SYSTEM PUBLIC ${generated})
list(FILTER PERCH_SOURCES EXCLUDE REGEX "/no_pprof\\.c$")
