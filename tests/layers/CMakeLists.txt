if(NOT MESHWAVE_TEST_PYTHON)
  add_test(NAME Layers.AreNotTested COMMAND ${CMAKE_COMMAND} -E echo "skipped: there is no python3")
  set_tests_properties(Layers.AreNotTested PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
  return()
endif()

set(check ${MESHWAVE_TEST_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/check_layers.py)
add_test(NAME Layers.IncludeOnlyThoseBelow COMMAND ${check} ${PROJECT_SOURCE_DIR}/src)

# The check itself, on a tree that breaks each rule.
set(broken ${CMAKE_CURRENT_BINARY_DIR}/broken)
file(WRITE ${broken}/fields/a.hpp "#include <meshwave/io/b.hpp>\n")
file(WRITE ${broken}/io/b.cu "#include \"../run/c.hpp\"\n")
file(WRITE ${broken}/solvers/polymer/d.cpp "#include <meshwave/solvers/scft/e.hpp>\n")
file(WRITE ${broken}/solvers/scft/e.cpp "#include <meshwave/solvers/polymer/d.hpp>\n")
add_test(NAME Layers.UpwardIncludesAndCyclesAreFound COMMAND ${check} ${broken})
set_tests_properties(Layers.UpwardIncludesAndCyclesAreFound PROPERTIES PASS_REGULAR_EXPRESSION
  "fields/a.hpp reaches up.*io/b.cu reaches up.*polymer/d.cpp reaches up.*a cycle: solvers/")
