#include "fields/expression/both_compilers.hpp"

meshwave::test::Compiled meshwave::test::by_nvcc() { return compiled_here(); }
