# Tests the installed package as a user's project would meet it. `.ci/c` runs them, and `.ci/c-cross` runs
# them for other platforms.
cmake_minimum_required(VERSION 3.20)
project(animstage_tests LANGUAGES C CXX)
find_package(animstage 0.1 REQUIRED)
enable_testing()

set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
# A system header would be spared the warnings.
set(CMAKE_NO_SYSTEM_FROM_IMPORTED ON)
add_compile_options(-Wall -Wextra -pedantic-errors -Werror -Wno-missing-field-initializers)

cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../../..)
add_subdirectory(../example example)

if(CMAKE_CROSSCOMPILING)
    set(runner ${CMAKE_CROSSCOMPILING_EMULATOR})
else()
    find_program(VALGRIND valgrind REQUIRED)
    set(runner ${VALGRIND} --quiet --fair-sched=yes --error-exitcode=1 --leak-check=full
        --suppressions=${PROJECT_SOURCE_DIR}/valgrind.supp)
    add_test(NAME engine_under_valgrind COMMAND ${runner} $<TARGET_FILE:engine> ${root}/examples/robot.toml)

    find_program(REFERENCE reference REQUIRED DOC "The example of animstage-c that is called reference")
    add_test(NAME parity COMMAND ${CMAKE_COMMAND} -DENGINE=$<TARGET_FILE:engine> -DREFERENCE=${REFERENCE}
        -DDEFINITION=${root}/examples/robot.toml -P ${PROJECT_SOURCE_DIR}/parity/compare.cmake)

    add_executable(hero_sanitized ../example/hero.cpp)
    target_compile_options(hero_sanitized PRIVATE -fsanitize=address)
    target_link_libraries(hero_sanitized PRIVATE animstage::static -fsanitize=address)
    add_test(NAME hero_under_address_sanitizer COMMAND hero_sanitized ${root}/examples/hero.toml)
endif()

# Windows has no run path, so the library must lie beside the programs.
if(WIN32)
    get_target_property(library animstage::shared IMPORTED_LOCATION)
    file(COPY ${library} DESTINATION ${PROJECT_BINARY_DIR})
endif()

foreach(name assets control errors executor hero_features netcode output services streaming units)
    add_executable(${name} ${name}.c)
    target_link_libraries(${name} PRIVATE animstage::shared m)
    add_test(NAME ${name} COMMAND ${runner} $<TARGET_FILE:${name}> WORKING_DIRECTORY ${root})
endforeach()

# Each release's program, with today's header and with its own.
file(GLOB releases RELATIVE ${PROJECT_SOURCE_DIR}/compat compat/*.*)
list(FILTER releases INCLUDE REGEX "^[0-9]")
foreach(release ${releases})
    foreach(name source_${release} binary_${release})
        add_executable(${name} compat/${release}/program.c)
        target_link_libraries(${name} PRIVATE animstage::shared)
    endforeach()
    add_test(NAME compat_source_${release} COMMAND source_${release})
    add_test(NAME compat_binary_${release} COMMAND ${runner} $<TARGET_FILE:binary_${release}>)
    target_include_directories(binary_${release} BEFORE PRIVATE compat/${release}/include)
endforeach()

# The guide's code, as a project of its own.
set(guide ${root}/docs/embedding-cpp.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${guide})
file(READ ${guide} page)
function(extract language file)
    string(REGEX MATCH "```${language}\n([^`]+)```" block "${page}")
    file(WRITE ${PROJECT_BINARY_DIR}/guide_source/${file} "${CMAKE_MATCH_1}")
endfunction()
extract(cmake CMakeLists.txt)
extract(cpp main.cpp)
add_subdirectory(${PROJECT_BINARY_DIR}/guide_source guide)
add_test(NAME guide COMMAND game WORKING_DIRECTORY ${root})
