#include "fields/expression/both_compilers.hpp"

meshwave::test::Compiled meshwave::test::by_host_compiler() { return compiled_here(); }
