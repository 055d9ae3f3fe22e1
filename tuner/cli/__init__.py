"""One file a command: parse, call, print.

A command imports its job only when it runs, which keeps `tuner --help` quick.
"""
