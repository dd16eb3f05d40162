# Each tests/unit/test_*.c and each bench/*.c is a program of its own.
enable_testing()
find_library(cmocka_LIBRARY cmocka REQUIRED)

file(GLOB unit_tests CONFIGURE_DEPENDS tests/unit/test_*.c)
foreach(source ${unit_tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY unit)
  # cmocka comes first, as both have a print_error.
  target_link_libraries(${name} PRIVATE ${cmocka_LIBRARY} perch_core)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

file(GLOB benchmarks CONFIGURE_DEPENDS bench/*.c)
foreach(source ${benchmarks})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY bench)
  target_link_libraries(${name} PRIVATE perch_core)
endforeach()
