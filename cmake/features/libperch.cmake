# libperch, shared and static, with its pkg-config and CMake files. All of them can be moved.
include(CMakePackageConfigHelpers)

set(libperch_sources ${PERCH_SOURCES})
list(FILTER libperch_sources INCLUDE REGEX "^src/libperch/")
list(REMOVE_ITEM PERCH_SOURCES ${libperch_sources})

add_library(libperch_objects OBJECT ${libperch_sources})
target_include_directories(libperch_objects PRIVATE src include)
# The keeper may outlive the thread in whose memory the stack protector's value lies.
target_compile_options(libperch_objects PRIVATE -fno-stack-protector)
set_target_properties(libperch_objects PROPERTIES POSITION_INDEPENDENT_CODE ON
                                                  C_VISIBILITY_PRESET hidden)

add_library(libperch SHARED $<TARGET_OBJECTS:libperch_objects>)
add_library(libperch_static STATIC $<TARGET_OBJECTS:libperch_objects>)
set_target_properties(libperch PROPERTIES EXPORT_NAME perch VERSION ${PROJECT_VERSION} SOVERSION 0)
set_target_properties(libperch_static PROPERTIES EXPORT_NAME static)
foreach(library libperch libperch_static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME perch)
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                  $<INSTALL_INTERFACE:include>)
  target_link_libraries(${library} PRIVATE ${CMAKE_DL_LIBS})
endforeach()

configure_file(src/libperch/perch.pc.in perch.pc @ONLY)
write_basic_package_version_file(perch-config-version.cmake COMPATIBILITY SameMajorVersion)

install(TARGETS libperch libperch_static EXPORT perch DESTINATION lib)
install(FILES include/perch/perch.h DESTINATION include/perch)
install(FILES ${PROJECT_BINARY_DIR}/perch.pc DESTINATION lib/pkgconfig)
install(EXPORT perch NAMESPACE perch:: FILE perch-config.cmake DESTINATION lib/cmake/perch)
install(FILES ${PROJECT_BINARY_DIR}/perch-config-version.cmake DESTINATION lib/cmake/perch)
