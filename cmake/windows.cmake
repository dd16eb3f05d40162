# perch.exe and libperch for Windows, linked statically so that they need only the system's DLLs.

# Every folder named windows is built, and of the rest what is listed here.
set(portable
    "(base|profile|analysis|annotate|recorder|cli|view|view/browser|view/flame|unwind)/[^/]*"
    "import/[^/]*" "import/capture/.*" "os/[^/]*" "event/(target|target_tasks|cpu_list)\\.c"
    "object/(binary|symbolizer|demangle|symbol_table)\\.c" "object/pe/.*"
    "sampler/(raw_event|pe_map|thread_account)\\.c" "sampler/etw/.*" "push/push_absent\\.c")
set(except
    "/linux/" "_libdeflate\\.c$" "^src/libperch/" "/start\\.c$" "^src/cli/(stat|top|list|doctor)"
    "^src/annotate/decoder_" "^src/view/browser/curses" "^src/view/trace_fields\\.c"
    "^src/unwind/(cfi_|bare_code)" "/capture/callers\\.c$")
list(JOIN portable "|" portable)
list(JOIN except "|" except)
set(libperch_sources ${PERCH_SOURCES})
list(FILTER libperch_sources INCLUDE REGEX "^src/libperch/(windows/)?[^/]*$")
list(FILTER PERCH_SOURCES INCLUDE REGEX "/windows/|^src/(${portable})$")
list(FILTER PERCH_SOURCES EXCLUDE REGEX "${except}")

set(windows_version _WIN32_WINNT=0x0a00 WIN32_LEAN_AND_MEAN)
target_compile_definitions(perch_core PUBLIC ${windows_version} _FILE_OFFSET_BITS=64)
find_library(z_LIBRARY libz.a)
perch_require(z zlib.h libz-mingw-w64-dev)
perch_report_missing_packages()
target_link_libraries(perch_core PUBLIC supc++ pthread ntdll advapi32)

include(cmake/features/flame.cmake)

# pprof takes protobuf-c's header, which is the same for every system, and profile/windows.
find_program(PROTOC_C protoc-c)
find_file(protobuf-c_HEADER protobuf-c/protobuf-c.h PATHS /usr/include NO_CMAKE_FIND_ROOT_PATH)
if(PROTOC_C AND protobuf-c_HEADER)
  configure_file(${protobuf-c_HEADER} generated/protobuf-c/protobuf-c.h COPYONLY)
  include(cmake/pprof_messages.cmake)
else()
  list(FILTER PERCH_SOURCES EXCLUDE REGEX "/pprof[^/]*\\.c$|/windows/protobuf\\.c$")
  message(NOTICE "pprof is left out. For it: sudo apt-get install libprotobuf-c-dev protobuf-c-compiler")
endif()

target_sources(perch_core PRIVATE ${PERCH_SOURCES})
add_executable(perch src/cli/main.c src/cli/windows/start.c)
target_link_libraries(perch PRIVATE perch_core)
# Threads get as much stack as on Linux.
target_link_options(perch PRIVATE -municode -static -Wl,--stack,8388608)
if(PERCH_TESTS)
  add_executable(perch_etw_double src/cli/main.c src/cli/windows/start.c tests/tools/windows/etw_double.c)
  target_link_libraries(perch_etw_double PRIVATE perch_core)
  target_link_options(perch_etw_double PRIVATE $<TARGET_PROPERTY:perch,LINK_OPTIONS>)
endif()
include(cmake/install.cmake)

add_library(libperch SHARED ${libperch_sources})
add_library(libperch_static STATIC ${libperch_sources})
target_compile_definitions(libperch PRIVATE PERCH_BUILDING_DLL)
target_link_options(libperch PRIVATE -static)
foreach(library libperch libperch_static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME perch)
  target_include_directories(${library} PRIVATE src include)
  target_compile_definitions(${library} PRIVATE ${windows_version})
endforeach()
install(TARGETS libperch libperch_static)
install(FILES include/perch/perch.h DESTINATION include/perch)
