"""Read C++ as tokens, with no preprocessor and no parser, so that macros cannot stop it."""
