# Shows Doxygen a header as users should see it. Each line keeps its number.

# The first line says what the header is for. Other notes above the code hold for all of it.
1s|^// |/// @summary |
# Doxygen would pass over the functions of a header without that line.
1s|^#pragma once$|/// @file|
2,/^(namespace|#if)/{
  /^$/{
    n
    s|^// |/// @notes |
  }
  s|^//( \|$)|///\1|
}

# Without the outer namespace, a function is described on its header's page, below those notes.
s/^(inline )?namespace (meshwave|MESHWAVE_COMPILER_NAMESPACE) \{$//
s/^\}  \/\/ namespace (meshwave|MESHWAVE_COMPILER_NAMESPACE)$//
s/^namespace meshwave::/namespace /

# Doxygen knows a friend only by its first word.
s/MESHWAVE_HOST_DEVICE friend/friend MESHWAVE_HOST_DEVICE/

# Users need not know of these.
s/^ +friend (class |struct |.*detail::).*;$//
s/ && sizeof\.\.\.\(A\) == detail::.*arity//
s/, class Compiler( = detail::ThisCompiler)?>/>/

# Members that mean what the language says need no comment of their own.
s|^ +([A-Za-z]+)(& operator=)?\(\1&&\).*;$|& ///< Moves it.|
s|^ +([A-Za-z]+)(& operator=)?\(const \1&\) = default;$|& ///< Copies it.|
s|^ +friend .* operator(==\|<=>)\(.* = default;$|& ///< Compares all members.|
s/^ +(virtual )?~[A-Za-z]+\(\).*;$//
