# The BPF sampler. Its programs are the same for every architecture, so a cross build uses the
# host's clang too. libbpf is linked statically where it can be, which costs other commands nothing.
set(bpf_sources ${PERCH_SOURCES})
list(FILTER bpf_sources INCLUDE REGEX "^src/sampler/bpf/")
list(FILTER bpf_sources EXCLUDE REGEX "/suits\\.c$")
list(REMOVE_ITEM PERCH_SOURCES ${bpf_sources})
list(FILTER bpf_sources EXCLUDE REGEX "/kernel/|/absent\\.c$")

find_program(BPF_CLANG NAMES clang clang-19 clang-18 clang-17 clang-16 clang-15 clang-14)
find_path(bpf_INCLUDE_DIR bpf/libbpf_version.h)
find_library(bpf_LIBRARY NAMES libbpf.a bpf)
set(bpf_is_recent "")
if(bpf_INCLUDE_DIR)
  file(STRINGS ${bpf_INCLUDE_DIR}/bpf/libbpf_version.h bpf_is_recent REGEX "MAJOR_VERSION [1-9]")
endif()
if(NOT BPF_CLANG)
  list(APPEND missing_optional clang)
endif()
if(NOT bpf_is_recent OR NOT bpf_LIBRARY)
  list(APPEND missing_optional libbpf-dev)
endif()
if(NOT BPF_CLANG OR NOT bpf_is_recent OR NOT bpf_LIBRARY)
  list(APPEND PERCH_SOURCES src/sampler/bpf/absent.c)
  return()
endif()

set(copier_file ${PROJECT_BINARY_DIR}/copier.bpf.o)
set(copier_includes ${bpf_INCLUDE_DIR} ${CMAKE_C_IMPLICIT_INCLUDE_DIRECTORIES})
list(TRANSFORM copier_includes PREPEND -idirafter)
file(GLOB copier_sources CONFIGURE_DEPENDS src/sampler/bpf/kernel/* src/sampler/bpf/shared.h)
add_custom_command(
  OUTPUT ${copier_file}
  COMMAND ${BPF_CLANG} -target bpfel -mcpu=v3 -O2 -g -Wall $<$<BOOL:${PERCH_WERROR}>:-Werror>
          -ffile-prefix-map=${PROJECT_SOURCE_DIR}=. -Isrc ${copier_includes}
          -c src/sampler/bpf/kernel/copier.bpf.c -o ${copier_file}
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  DEPENDS ${copier_sources}
  COMMAND_EXPAND_LISTS)
set_source_files_properties(src/sampler/bpf/image.c PROPERTIES
                            COMPILE_DEFINITIONS COPIER_FILE="${copier_file}" OBJECT_DEPENDS ${copier_file})
list(APPEND PERCH_SOURCES ${bpf_sources})
target_include_directories(perch_core SYSTEM PUBLIC ${bpf_INCLUDE_DIR})
target_link_libraries(perch_core PUBLIC ${bpf_LIBRARY} ${elf_LIBRARY} ${z_LIBRARY})
