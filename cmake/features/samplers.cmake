# The signal sampler's agent, and the files that differ by architecture.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  list(FILTER PERCH_SOURCES EXCLUDE REGEX "^src/sampler/(signal|ptrace)/.*_x86_64\\.c$")
else()
  list(FILTER PERCH_SOURCES EXCLUDE REGEX "^src/sampler/(signal|ptrace)/.*_arm64\\.c$")
endif()
set(agent_sources ${PERCH_SOURCES})
list(FILTER agent_sources INCLUDE REGEX "^src/sampler/signal/agent/")
list(REMOVE_ITEM PERCH_SOURCES ${agent_sources})

add_library(perch_agent MODULE ${agent_sources} src/sampler/signal/preload.c)
target_include_directories(perch_agent PRIVATE src)
# Its wrappers must end in jumps in every kind of build, and its loops must not become calls.
target_compile_options(perch_agent PRIVATE -O2 -g0 -fvisibility=hidden -ffreestanding
                                           -fno-sanitize=all -U_FORTIFY_SOURCE)
# Bound at once: the dynamic linker's lazy look-up has no place in a signal handler.
target_link_options(perch_agent PRIVATE -fno-sanitize=all -Wl,-z,now,-z,initfirst,-z,nodelete,-z,defs)
target_link_libraries(perch_agent PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(perch_agent PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY agent)

set(agent_file ${PROJECT_BINARY_DIR}/agent/perch_agent.so)
add_dependencies(perch_core perch_agent)
set_source_files_properties(src/sampler/signal/image.c PROPERTIES
                            COMPILE_DEFINITIONS AGENT_FILE="${agent_file}" OBJECT_DEPENDS ${agent_file})
