perch_optional(deflate libdeflate.h libdeflate-dev LINK
               WITH src/object/inflate_libdeflate.c src/profile/codec_libdeflate.c
               WITHOUT src/object/inflate_zlib.c src/profile/codec_zlib.c)
perch_optional(capstone capstone/capstone.h libcapstone-dev
               WITH src/annotate/decoder_capstone.c WITHOUT src/annotate/decoder_absent.c)

if(PERCH_TESTS)
  add_executable(name_addresses tests/tools/name_addresses.c)
  set_target_properties(name_addresses PROPERTIES RUNTIME_OUTPUT_DIRECTORY tools)
  target_link_libraries(name_addresses PRIVATE perch_core)
endif()
