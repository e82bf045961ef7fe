"""Appends batches of events to a Bronze table with delta-rs, and prints each one's milliseconds."""

import sys
import time
from datetime import datetime, timezone
from pathlib import Path

import pyarrow as pa
from deltalake import CommitProperties, DeltaTable, Transaction, write_deltalake

TEXTS = pa.map_(pa.string(), pa.string())


def bronze(bodies: list[bytes], first: int) -> pa.Table:
    count = len(bodies)
    numbers = range(first, first + count)
    return pa.table(
        {
            "body": pa.array(bodies, pa.binary()),
            "partition": pa.repeat("0", count),
            "offset": pa.array([str(200 * number) for number in numbers], pa.string()),
            "sequenceNumber": pa.array(numbers, pa.int64()),
            "enqueuedTime": pa.repeat(datetime.now(timezone.utc), count),
            "publisher": pa.nulls(count, pa.string()),
            "partitionKey": pa.nulls(count, pa.string()),
            "properties": pa.array([[]] * count, TEXTS),
            "systemProperties": pa.array([[]] * count, TEXTS),
        }
    )


def main(events: str, folder: str, size: int) -> None:
    lines = Path(events).read_bytes().splitlines()
    write_deltalake(folder, bronze([], 0), configuration={"delta.checkpointInterval": "10"})
    table = DeltaTable(folder)
    for first in range(0, len(lines), size):
        rows = bronze(lines[first : first + size], first)
        start = time.perf_counter()
        transaction = CommitProperties(app_transactions=[Transaction("0", first + size - 1)])
        write_deltalake(table, rows, mode="append", commit_properties=transaction)
        print((time.perf_counter() - start) * 1000)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
