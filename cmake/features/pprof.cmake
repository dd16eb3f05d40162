# pprof's messages, as "pprof.pb-c.h". With protobuf-c and its compiler, every pprof*.c is built;
# without them, every no_pprof.c instead.
find_program(PROTOC_C protoc-c)
find_library(protobuf-c_LIBRARY NAMES libprotobuf-c.a protobuf-c)
perch_find(protobuf-c protobuf-c/protobuf-c.h)

if(PROTOC_C AND protobuf-c_FOUND)
  set(generated ${PROJECT_BINARY_DIR}/generated)
  file(MAKE_DIRECTORY ${generated})
  add_custom_command(
    OUTPUT ${generated}/pprof.pb-c.c ${generated}/pprof.pb-c.h
    COMMAND ${PROTOC_C} --proto_path=${PROJECT_SOURCE_DIR}/src/profile --c_out=${generated}
            pprof.proto
    DEPENDS src/profile/pprof.proto)
  target_sources(perch_core PRIVATE ${generated}/pprof.pb-c.c)
  target_include_directories(perch_core SYSTEM PUBLIC ${generated})
  target_link_libraries(perch_core PUBLIC ${protobuf-c_LIBRARY})
  list(FILTER PERCH_SOURCES EXCLUDE REGEX "/no_pprof\\.c$")
else()
  list(FILTER PERCH_SOURCES EXCLUDE REGEX "/pprof[^/]*\\.c$")
  list(APPEND missing_optional libprotobuf-c-dev protobuf-c-compiler)
endif()
