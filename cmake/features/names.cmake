perch_optional(deflate libdeflate.h libdeflate-dev LINK
               WITH src/object/inflate_libdeflate.c src/profile/codec_libdeflate.c
               WITHOUT src/object/inflate_zlib.c src/profile/codec_zlib.c)
perch_optional(capstone capstone/capstone.h libcapstone-dev
               WITH src/annotate/decoder_capstone.c WITHOUT src/annotate/decoder_absent.c)

if(PERCH_TESTS)
  foreach(tool name_addresses replay_etw walk_steps)
    add_executable(${tool} tests/tools/${tool}.c)
    set_target_properties(${tool} PROPERTIES RUNTIME_OUTPUT_DIRECTORY tools)
    target_link_libraries(${tool} PRIVATE perch_core)
  endforeach()
endif()
