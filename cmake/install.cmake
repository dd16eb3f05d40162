# What is installed beside the libraries. Nothing in it knows the prefix, so it can be moved.
install(TARGETS perch)
install(FILES README.md LICENSE DESTINATION share/doc/perch)
install(DIRECTORY docs DESTINATION share/doc/perch)

if(UNIX)
  install(FILES completions/perch.bash DESTINATION share/bash-completion/completions RENAME perch)
  install(FILES completions/perch.zsh DESTINATION share/zsh/site-functions RENAME _perch)
  install(FILES completions/perch.fish DESTINATION share/fish/vendor_completions.d)
endif()

# A cross build cannot run what it built, and goes without manual pages.
if(UNIX AND NOT CMAKE_CROSSCOMPILING)
  install(CODE "
    set(PROGRAM [[${PROJECT_BINARY_DIR}/perch]])
    set(VERSION ${PROJECT_VERSION})
    set(TEMPLATE [[${PROJECT_SOURCE_DIR}/man/perch.1.in]])
    set(SCRATCH [[${PROJECT_BINARY_DIR}]])
    include([[${PROJECT_SOURCE_DIR}/cmake/manual.cmake]])")
endif()
