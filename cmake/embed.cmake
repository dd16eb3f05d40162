# A script: writes to OUTPUT a C array NAME that holds the files INPUTS, one after the other, and a
# NUL.
set(bytes "")
foreach(input ${INPUTS})
  file(READ ${input} part HEX)
  string(APPEND bytes ${part})
endforeach()
string(REGEX REPLACE "(................................)" "\\1\n" bytes "${bytes}")
string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," bytes "${bytes}")
file(WRITE ${OUTPUT} "const unsigned char ${NAME}[] = {\n${bytes}0};\n")
