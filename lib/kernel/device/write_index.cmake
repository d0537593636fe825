# Writes INDEX: a line "symbol module.bc" for each definition in MODULES, which lie beside it, sorted bytewise.
cmake_minimum_required(VERSION 3.25)

cmake_path(GET INDEX PARENT_PATH folder)
execute_process(COMMAND "${NM}" --extern-only --defined-only --print-file-name --portability ${MODULES}
                WORKING_DIRECTORY "${folder}" OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX REPLACE "([^:\n]+): ([^ ]+) [^\n]*\n" "\\2 \\1\n;" lines "${symbols}")
list(SORT lines)
list(JOIN lines "" text)
file(WRITE "${INDEX}" "${text}")
