"""Fuzz the readers of users' files, guided by coverage. It needs the `fuzz` extra.

Each module here whose name has no leading underscore is a target, and has:

- `check(data)`, which raises if the product mishandles those bytes. An `InputError` is a proper
  refusal, and no find. It runs in an empty folder of its own, where it may write files.
- `SEEDS`, the inputs to start from, and `WORDS`, pieces worth splicing in. Both hold bytes.
"""
