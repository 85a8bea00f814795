# The C++ example and the Rust API must give the same events, and palettes with the same bits.
execute_process(COMMAND ${ENGINE} ${DEFINITION} engine.trace COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${REFERENCE} ${DEFINITION} reference.trace COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${CMAKE_COMMAND} -E compare_files engine.trace reference.trace COMMAND_ERROR_IS_FATAL ANY)

foreach(line "pose" "event [0-9]+ 0" "event [0-9]+ 1" "event [0-9]+ 2" "event [0-9]+ 3")
    file(STRINGS engine.trace found REGEX "^[0-9]+ ${line} " LIMIT_COUNT 1)
    if(NOT found)
        message(FATAL_ERROR "the trace has no line like \"${line}\"")
    endif()
endforeach()
