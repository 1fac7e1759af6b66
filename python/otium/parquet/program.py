"""Turns Parquet into JSON Lines and back, for otiumctl. Standard input must be a file, not a pipe.

read   Prints a JSON array of the column names, and then one of each row's values.
write  Takes {"columns": [{"name": NAME, "source": K or null}, ...]}, and then [ROW, value, ...] for each row.
       A column with a source is copied from column K of the --source file, at its row ROW. Both count from 0.
       ROW never decreases, and is null for a row that the source does not have.
check  Does nothing, which shows that pyarrow loads.

A failure is one sentence on standard error, with exit status 1.
"""

import argparse
import signal
import sys

import pyarrow as pa

from .reading import print_rows
from .writing import write_table


def main() -> None:
    parser = argparse.ArgumentParser(
        "otium-parquet", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("command", choices=["read", "write", "check"])
    parser.add_argument("--source", metavar="PATH", help="the Parquet file that `write` copies columns from")
    arguments = parser.parse_args()

    # Ctrl-C, or a reader that has all the rows that it wants, ends the program without a traceback.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    # Arrow's own allocator keeps what it frees, which would be most of this program's memory.
    pa.set_memory_pool(pa.system_memory_pool())
    try:
        if arguments.command == "read":
            print_rows(sys.stdin.buffer, sys.stdout.buffer)
        elif arguments.command == "write":
            write_table(sys.stdin.buffer, sys.stdout.buffer, arguments.source)
        sys.stdout.flush()
    except (pa.ArrowException, OSError, ValueError) as error:
        sys.exit(f"cannot {arguments.command} Parquet: {' '.join(str(error).split())}")
