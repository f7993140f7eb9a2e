function(add_layers_test name sources)
  add_test(NAME Layers.${name} COMMAND ${CMAKE_COMMAND} -DSOURCES=${sources}
           -P ${CMAKE_CURRENT_SOURCE_DIR}/check_layers.cmake)
endfunction()

add_layers_test(IncludeOnlyThoseBelow ${PROJECT_SOURCE_DIR}/src)

# The check itself, on a tree that breaks the rule in both ways of writing an include.
set(broken ${CMAKE_CURRENT_BINARY_DIR}/broken)
file(WRITE ${broken}/fields/a.hpp "#include <meshwave/io/b.hpp>\n")
file(WRITE ${broken}/io/b.cu "#include \"../run/c.hpp\"\n")
add_layers_test(AnUpwardIncludeIsFound ${broken})
set_tests_properties(Layers.AnUpwardIncludeIsFound PROPERTIES
  PASS_REGULAR_EXPRESSION "fields/a.hpp reaches up.*io/b.cu reaches up")
