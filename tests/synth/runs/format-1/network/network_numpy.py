import numpy as np

COMPARATORS = [
    (0, 8), (1, 7), (2, 6), (3, 5),
    (0, 1), (2, 3), (5, 6), (7, 8),
    (0, 2), (1, 5), (3, 7), (6, 8),
    (1, 4), (2, 3), (5, 7),
    (1, 2), (3, 4),
    (0, 1), (2, 3), (4, 6),
    (4, 5), (6, 7),
    (3, 4), (5, 6), (7, 8),
]
OUTPUTS = range(9)


def sort(rows):
    """Sort 9 values: size 25, depth 8. It works along the last axis, and returns a new array."""
    rows = np.asarray(rows)
    if rows.shape[-1:] != (9,):
        raise ValueError(f"the last axis must have length 9; the shape is {rows.shape}")
    flat = rows.reshape(-1, 9)
    out = np.empty((len(flat), len(OUTPUTS)), rows.dtype)
    step = max(1, 30_000 // rows.itemsize)  # Few enough rows that their wires stay in the cache.
    for start in range(0, len(flat), step):
        wires = list(flat[start : start + step].T.copy())
        spare = np.empty_like(wires[0])
        for i, j in COMPARATORS:
            np.fmin(wires[i], wires[j], out=spare)  # fmin drops a NaN, and maximum keeps it.
            np.maximum(wires[i], wires[j], out=wires[j])
            wires[i], spare = spare, wires[i]
        out[start : start + step] = np.array([wires[i] for i in OUTPUTS]).T
    out = out.reshape(*rows.shape[:-1], len(OUTPUTS))
    return out
