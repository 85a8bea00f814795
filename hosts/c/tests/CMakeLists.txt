# Tests the installed package as a user's project would meet it. `.ci/c` runs them.
cmake_minimum_required(VERSION 3.20)
project(animstage_tests LANGUAGES C CXX)
find_package(animstage 0.1 REQUIRED)
find_program(VALGRIND valgrind REQUIRED)
find_program(REFERENCE reference REQUIRED DOC "The example of animstage-c that is called reference")
enable_testing()

set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
# A system header would be spared the warnings.
set(CMAKE_NO_SYSTEM_FROM_IMPORTED ON)
add_compile_options(-Wall -Wextra -pedantic-errors -Werror -Wno-missing-field-initializers)

cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../../..)
set(memcheck ${VALGRIND} --quiet --fair-sched=yes --error-exitcode=1 --leak-check=full
    --suppressions=${PROJECT_SOURCE_DIR}/valgrind.supp)

add_subdirectory(../example example)
add_test(NAME engine_under_valgrind COMMAND ${memcheck} $<TARGET_FILE:engine> ${root}/examples/robot.toml)
add_test(NAME parity COMMAND ${CMAKE_COMMAND} -DENGINE=$<TARGET_FILE:engine> -DREFERENCE=${REFERENCE}
    -DDEFINITION=${root}/examples/robot.toml -P ${PROJECT_SOURCE_DIR}/parity/compare.cmake)

foreach(name assets control errors executor units)
    add_executable(${name} ${name}.c)
    target_link_libraries(${name} PRIVATE animstage::shared m)
    add_test(NAME ${name} COMMAND ${memcheck} $<TARGET_FILE:${name}> WORKING_DIRECTORY ${root})
endforeach()

# Each release's program, with today's header and with its own.
file(GLOB releases RELATIVE ${PROJECT_SOURCE_DIR}/compat compat/*.*)
list(FILTER releases INCLUDE REGEX "^[0-9]")
foreach(release ${releases})
    foreach(name source_${release} binary_${release})
        add_executable(${name} compat/${release}/program.c)
        target_link_libraries(${name} PRIVATE animstage::shared)
        add_test(NAME compat_${name} COMMAND ${name})
    endforeach()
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
