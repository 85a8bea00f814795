# Builds the libraries with Cargo, and installs them as a package for `find_package(animstage)`.
cmake_minimum_required(VERSION 3.20)
file(STRINGS ../../Cargo.toml version REGEX "^version = ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version}")
project(animstage VERSION ${version} LANGUAGES C)
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

find_program(CARGO cargo REQUIRED)
set(ANIMSTAGE_CARGO_PROFILE release CACHE STRING "Cargo's profile: release or dev")
set(ANIMSTAGE_CARGO_FLAGS "" CACHE STRING "More arguments for cargo build, as a list")
set(ANIMSTAGE_CARGO_TARGET_DIR ${PROJECT_BINARY_DIR}/cargo CACHE PATH "Where Cargo builds")

string(REGEX REPLACE "^dev$" debug profile_folder ${ANIMSTAGE_CARGO_PROFILE})
set(built ${ANIMSTAGE_CARGO_TARGET_DIR}/${profile_folder})
set(static_library ${CMAKE_STATIC_LIBRARY_PREFIX}animstage_c${CMAKE_STATIC_LIBRARY_SUFFIX})
set(shared_library ${CMAKE_SHARED_LIBRARY_PREFIX}animstage_c${CMAKE_SHARED_LIBRARY_SUFFIX})

add_custom_target(animstage_libraries ALL
    COMMAND ${CARGO} build --package animstage-c --profile ${ANIMSTAGE_CARGO_PROFILE}
        --target-dir ${ANIMSTAGE_CARGO_TARGET_DIR} ${ANIMSTAGE_CARGO_FLAGS}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    USES_TERMINAL VERBATIM)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/animstage)
configure_package_config_file(cmake/animstageConfig.cmake.in animstageConfig.cmake
    INSTALL_DESTINATION ${package_folder}
    PATH_VARS CMAKE_INSTALL_BINDIR CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR)
write_basic_package_version_file(animstageConfigVersion.cmake COMPATIBILITY SameMajorVersion)

install(FILES include/animstage.h TYPE INCLUDE)
install(FILES ${built}/${static_library} TYPE LIB)
if(WIN32)
    install(PROGRAMS ${built}/${shared_library} TYPE BIN)
    install(FILES ${built}/${shared_library}.lib TYPE LIB)
else()
    install(PROGRAMS ${built}/${shared_library} TYPE LIB)
endif()
install(FILES ${PROJECT_BINARY_DIR}/animstageConfig.cmake ${PROJECT_BINARY_DIR}/animstageConfigVersion.cmake
    DESTINATION ${package_folder})
