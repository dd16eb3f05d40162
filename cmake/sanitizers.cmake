# PERCH_SANITIZE=address under clang also has what libFuzzer needs, so that one build serves the unit
# tests and the fuzz targets.
if(PERCH_SANITIZE STREQUAL "address")
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all -O1)
  if(CMAKE_C_COMPILER_ID STREQUAL "Clang")
    set(PERCH_FUZZ ON)
    target_compile_options(perch_core PRIVATE -fsanitize=fuzzer-no-link)
    target_link_options(perch_core PUBLIC -fuse-ld=lld) # links the large runtimes sooner
  endif()
elseif(PERCH_SANITIZE STREQUAL "thread")
  set(sanitizers -fsanitize=thread -O0) # builds in half the time, and drops no access
elseif(PERCH_SANITIZE)
  message(FATAL_ERROR "PERCH_SANITIZE is address or thread, not ${PERCH_SANITIZE}")
endif()

if(PERCH_SANITIZE)
  target_compile_options(perch_core PUBLIC ${sanitizers} -g1 -fno-omit-frame-pointer)
  target_link_options(perch_core PUBLIC ${sanitizers})
endif()
