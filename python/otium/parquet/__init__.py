"""The program otium-parquet, through which otiumctl reads and writes Parquet. `program.py` has its protocol."""
