"""The rows of a Parquet file, which need the extra `parquet`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from synth.support.errors import InputError

_BATCH_BYTES = 1 << 22


def parquet_rows(path: Path, *, most_values: float = float("inf")) -> Iterator[dict[str, Any]]:
    """A few megabytes are in memory at a time, however large the file is."""
    try:
        from pyarrow import ArrowException
        from pyarrow.parquet import ParquetFile
    except ImportError:
        raise InputError("it is Parquet, which needs: pip install 'synthbox[parquet]'") from None
    try:
        with ParquetFile(path, buffer_size=_BATCH_BYTES, pre_buffer=False) as file:
            groups = [*map(file.metadata.row_group, range(file.num_row_groups))]
            chunks = [group.column(at) for group in groups for at in range(group.num_columns)]
            if sum(chunk.num_values for chunk in chunks) > most_values:
                raise InputError(f"it has more than the limit of {most_values:,} values")
            # pandas stores an index that has no name as a column.
            names = [n for n in file.schema_arrow.names if not n.startswith("__index_level_")]
            if len(set(names)) < len(names):
                raise InputError("two of its columns have the same name")
            for number, group in enumerate(groups):
                rows = group.num_rows * _BATCH_BYTES // max(group.total_byte_size, 1)
                for batch in file.iter_batches(min(max(rows, 1), 256), [number], names, False):
                    yield from batch.to_pylist()
    except (ArrowException, OSError) as error:
        raise InputError(f"it is not valid Parquet: {error}") from None
