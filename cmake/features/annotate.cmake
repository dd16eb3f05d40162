perch_optional(capstone capstone/capstone.h libcapstone-dev
               WITH src/annotate/decoder_capstone.c WITHOUT src/annotate/decoder_absent.c)
