# The programs that test and measure perch.
enable_testing()
find_library(cmocka_LIBRARY cmocka REQUIRED)

# perch_programs(PATTERN FOLDER [LINK_ITEM...]) makes a program in FOLDER of each file that matches,
# and lists their names in `programs`.
function(perch_programs pattern folder)
  file(GLOB sources CONFIGURE_DEPENDS ${pattern})
  set(names "")
  foreach(source ${sources})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${folder})
    target_link_libraries(${name} PRIVATE ${ARGN} perch_core)
    list(APPEND names ${name})
  endforeach()
  set(programs ${names} PARENT_SCOPE)
endfunction()

# cmocka comes first, as both have a print_error.
perch_programs(tests/unit/test_*.c unit ${cmocka_LIBRARY})
foreach(name ${programs})
  add_test(NAME ${name} COMMAND ${name})
endforeach()

perch_programs(tests/tools/*.c tools)

if(PERCH_FUZZ)
  add_library(fuzz_support OBJECT tests/fuzz/fuzz.c)
  target_link_libraries(fuzz_support PUBLIC perch_core)
  perch_programs(tests/fuzz/fuzz_*.c fuzz fuzz_support -fsanitize=fuzzer)
  target_link_options(fuzz_event PRIVATE -Wl,--wrap=catalog_fail_unknown)
endif()

if(NOT PERCH_SANITIZE)
  perch_programs(bench/*.c bench)
  file(GLOB replay_sources CONFIGURE_DEPENDS bench/replay/*.c)
  add_executable(replay ${replay_sources})
  set_target_properties(replay PROPERTIES RUNTIME_OUTPUT_DIRECTORY bench)
  target_link_libraries(replay PRIVATE perch_core)
endif()
