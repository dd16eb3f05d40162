# Finding libraries, and naming the Debian packages of those that are missing.

# perch_find(LIBRARY HEADER) sets LIBRARY_FOUND, LIBRARY_INCLUDE_DIR and LIBRARY_LIBRARY.
macro(perch_find library header)
  find_path(${library}_INCLUDE_DIR ${header})
  find_library(${library}_LIBRARY ${library})
  if(${library}_INCLUDE_DIR AND ${library}_LIBRARY)
    set(${library}_FOUND TRUE)
    target_include_directories(perch_core SYSTEM PUBLIC ${${library}_INCLUDE_DIR})
  else()
    set(${library}_FOUND FALSE)
  endif()
endmacro()

# perch_require(LIBRARY HEADER PACKAGE) links a library that every build needs.
macro(perch_require library header package)
  perch_find(${library} ${header})
  if(${library}_FOUND)
    target_link_libraries(perch_core PUBLIC ${${library}_LIBRARY})
  else()
    list(APPEND missing_required ${package})
  endif()
endmacro()

# perch_optional(LIBRARY HEADER PACKAGE [LINK] WITH sources... WITHOUT sources...) builds one set of
# sources or the other. Without LINK, the code loads the library itself when it needs it.
macro(perch_optional library header package)
  cmake_parse_arguments(optional "LINK" "" "WITH;WITHOUT" ${ARGN})
  perch_find(${library} ${header})
  if(${library}_FOUND)
    list(REMOVE_ITEM PERCH_SOURCES "" ${optional_WITHOUT})
    if(optional_LINK)
      target_link_libraries(perch_core PUBLIC ${${library}_LIBRARY})
    endif()
  else()
    list(REMOVE_ITEM PERCH_SOURCES "" ${optional_WITH})
    list(APPEND missing_optional ${package})
  endif()
endmacro()

function(perch_report_missing_packages)
  list(JOIN missing_required " " required)
  list(JOIN missing_optional " " optional)
  if(required)
    message(FATAL_ERROR "Libraries are missing. Install them with:\n"
                        "  sudo apt-get install ${required} ${optional}")
  elseif(optional)
    message(NOTICE "Some features are left out. For all of them: sudo apt-get install ${optional}")
  endif()
endfunction()
