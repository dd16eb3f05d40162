# Installs the manual pages, which the built program writes from its option tables. It runs during
# installation, with PROGRAM, VERSION, TEMPLATE and SCRATCH set.

function(ask_perch answer)
  execute_process(COMMAND ${PROGRAM} ${ARGN} OUTPUT_VARIABLE text RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "${PROGRAM} ${ARGN} failed: ${status}")
  endif()
  set(${answer} "${text}" PARENT_SCOPE)
endfunction()

string(RANDOM suffix)
set(folder ${SCRATCH}/man-${suffix})

ask_perch(overview help)
string(REGEX REPLACE ".*\nCommands:" "" overview "${overview}")
string(REPLACE ";" "," overview "${overview}")
string(REGEX MATCHALL "\n  [a-z]+ +[^\n]+" rows "${overview}")
set(COMMANDS "")
foreach(row ${rows})
  string(REGEX MATCH "([a-z]+) +(.+)" row "${row}")
  string(APPEND COMMANDS ".TP\n.BR perch\\-${CMAKE_MATCH_1} (1)\n${CMAKE_MATCH_2}\n")
  ask_perch(page __manual ${CMAKE_MATCH_1})
  file(WRITE ${folder}/perch-${CMAKE_MATCH_1}.1 "${page}")
endforeach()
configure_file(${TEMPLATE} ${folder}/perch.1 @ONLY)

file(GLOB pages ${folder}/*.1)
file(INSTALL ${pages} DESTINATION ${CMAKE_INSTALL_PREFIX}/share/man/man1 NO_SOURCE_PERMISSIONS)
file(REMOVE_RECURSE ${folder})
