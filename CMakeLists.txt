cmake_minimum_required(VERSION 3.16)
project(perch VERSION 0.1.0 LANGUAGES C)

option(PERCH_WERROR "Treat compiler warnings as errors" OFF)
set(PERCH_SANITIZE "" CACHE STRING "Sanitizers to build with: address (with UBSan) or thread")
option(PERCH_TESTS "Build the unit tests and the benchmark programs" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()
set(CMAKE_C_FLAGS_RELWITHDEBINFO "-O2 -g")
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Callbacks often have no use for a parameter, and table rows leave their last fields zero.
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes
                    -Wvla -Wundef -Wno-unused-parameter -Wno-missing-field-initializers)
add_compile_definitions(_GNU_SOURCE PERCH_VERSION="${PROJECT_VERSION}")
if(PERCH_WERROR)
  add_compile_options(-Werror)
endif()

include(cmake/libraries.cmake)

# Everything but main, so that the unit tests link to the same code. A file in cmake/features adds
# to this library, or takes out of PERCH_SOURCES what cannot or must not be part of it.
add_library(perch_core STATIC)
target_include_directories(perch_core PUBLIC src include)
file(GLOB_RECURSE PERCH_SOURCES CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} src/*.c)
list(REMOVE_ITEM PERCH_SOURCES src/cli/main.c)
if(WIN32)
  include(cmake/windows.cmake)
  return()
endif()
list(FILTER PERCH_SOURCES EXCLUDE REGEX "/windows/")

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)
perch_require(dw elfutils/libdw.h libdw-dev)
perch_require(elf gelf.h libelf-dev)
perch_require(iberty libiberty/demangle.h libiberty-dev)
perch_require(z zlib.h zlib1g-dev)
perch_require(lzma lzma.h liblzma-dev)
perch_require(zstd zstd.h libzstd-dev)
target_link_libraries(perch_core PUBLIC Threads::Threads m ${CMAKE_DL_LIBS})

file(GLOB features CONFIGURE_DEPENDS cmake/features/*.cmake)
foreach(feature ${features})
  include(${feature})
endforeach()
perch_report_missing_packages()

include(cmake/sanitizers.cmake)
target_sources(perch_core PRIVATE ${PERCH_SOURCES})

add_executable(perch src/cli/main.c)
target_link_libraries(perch PRIVATE perch_core)
include(cmake/install.cmake)

if(PERCH_TESTS)
  include(cmake/tests.cmake)
endif()
