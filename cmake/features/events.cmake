perch_optional(pfm perfmon/pfmlib.h libpfm4-dev
               WITH src/event/model.c WITHOUT src/event/model_absent.c)
