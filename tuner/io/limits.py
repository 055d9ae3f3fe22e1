"""Limits on the size of inputs. A test checks that docs/reference/limits.md agrees with them."""

MIB = 2**20

TOML_BYTES = 4 * MIB
PYTHON_BYTES = 1 * MIB  # its syntax tree can take 500 times as much
SOURCE_BYTES = 64 * MIB
RECORD_BYTES = 64 * MIB
TABLE_BYTES = 512 * MIB  # also once it is unzipped
LINE_BYTES = 1 * MIB
SMI_BYTES = 1 * MIB

NESTING = 32
INTEGER_BITS = 256

ROWS = 5_000_000
COLUMNS = 10_000
CELLS = 100_000_000
TITLE_LINES = 1_000
NIGHTS = 100_000
DIMENSIONS = 32

WORKLOADS = 10_000  # each counts once for each SoC
FIELD_ITEMS = 10_000
CONSTANTS = 200
