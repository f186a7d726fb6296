"""The rows of a Parquet file, which need the extra `parquet`."""

from pathlib import Path
from typing import Any

from synth.support.errors import InputError


def read_parquet(path: Path, *, most_rows: int, most_values: int) -> list[dict[str, Any]]:
    try:
        from pyarrow import ArrowException
        from pyarrow.parquet import ParquetFile
    except ImportError:
        raise InputError("it is Parquet, which needs: pip install 'synthbox[parquet]'") from None
    try:
        with ParquetFile(path) as file:
            about = file.metadata
            groups = map(about.row_group, range(about.num_row_groups))
            chunks = [group.column(at) for group in groups for at in range(group.num_columns)]
            if about.num_rows > most_rows:
                raise InputError(f"it has more than the limit of {most_rows:,} examples")
            if sum(chunk.num_values for chunk in chunks) > most_values:
                raise InputError(f"it has more than the limit of {most_values:,} values")
            # pandas stores an index that has no name as a column.
            names = [n for n in file.schema_arrow.names if not n.startswith("__index_level_")]
            if len(set(names)) < len(names):
                raise InputError("two of its columns have the same name")
            return list(file.read(names).to_pylist())
    except (ArrowException, OSError) as error:
        raise InputError(f"it is not valid Parquet: {error}") from None
