# pprof's messages, as "pprof.pb-c.h". With protobuf-c and its compiler, every pprof*.c is built;
# without them, every no_pprof.c instead.
find_program(PROTOC_C protoc-c)
find_library(protobuf-c_LIBRARY NAMES libprotobuf-c.a protobuf-c)
perch_find(protobuf-c protobuf-c/protobuf-c.h)

if(PROTOC_C AND protobuf-c_FOUND)
  include(cmake/pprof_messages.cmake)
  target_link_libraries(perch_core PUBLIC ${protobuf-c_LIBRARY})
else()
  list(FILTER PERCH_SOURCES EXCLUDE REGEX "/pprof[^/]*\\.c$")
  list(APPEND missing_optional libprotobuf-c-dev protobuf-c-compiler)
endif()
