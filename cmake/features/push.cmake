# --push needs pprof's messages (pprof.cmake) and libcurl, which it loads when it is used.
set(push_sources ${PERCH_SOURCES})
list(FILTER push_sources INCLUDE REGEX "^src/push/")
list(REMOVE_ITEM push_sources src/push/push_absent.c)
if(PROTOC_C AND protobuf-c_FOUND)
  perch_optional(curl curl/curl.h libcurl4-openssl-dev
                 WITH ${push_sources} WITHOUT src/push/push_absent.c)
else()
  list(REMOVE_ITEM PERCH_SOURCES ${push_sources})
endif()

install(FILES systemd/perch.service DESTINATION lib/systemd/system)
