perch_optional(deflate libdeflate.h libdeflate-dev LINK
               WITH src/object/inflate_libdeflate.c src/profile/codec_libdeflate.c
               WITHOUT src/object/inflate_zlib.c src/profile/codec_zlib.c)
