"""Build a program from a user's C++ and a stand-in for its toolkit, and run candidates in it."""
