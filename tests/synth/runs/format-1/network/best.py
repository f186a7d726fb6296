def sort(a):
    """Sort 9 values: size 25, depth 8."""
    (x0, x1, x2, x3, x4, x5, x6, x7, x8) = a
    # Layer 1
    if x8 < x0:
        x0, x8 = x8, x0
    if x7 < x1:
        x1, x7 = x7, x1
    if x6 < x2:
        x2, x6 = x6, x2
    if x5 < x3:
        x3, x5 = x5, x3
    # Layer 2
    if x1 < x0:
        x0, x1 = x1, x0
    if x3 < x2:
        x2, x3 = x3, x2
    if x6 < x5:
        x5, x6 = x6, x5
    if x8 < x7:
        x7, x8 = x8, x7
    # Layer 3
    if x2 < x0:
        x0, x2 = x2, x0
    if x5 < x1:
        x1, x5 = x5, x1
    if x7 < x3:
        x3, x7 = x7, x3
    if x8 < x6:
        x6, x8 = x8, x6
    # Layer 4
    if x4 < x1:
        x1, x4 = x4, x1
    if x3 < x2:
        x2, x3 = x3, x2
    if x7 < x5:
        x5, x7 = x7, x5
    # Layer 5
    if x2 < x1:
        x1, x2 = x2, x1
    if x4 < x3:
        x3, x4 = x4, x3
    # Layer 6
    if x1 < x0:
        x0, x1 = x1, x0
    if x3 < x2:
        x2, x3 = x3, x2
    if x6 < x4:
        x4, x6 = x6, x4
    # Layer 7
    if x5 < x4:
        x4, x5 = x5, x4
    if x7 < x6:
        x6, x7 = x7, x6
    # Layer 8
    if x4 < x3:
        x3, x4 = x4, x3
    if x6 < x5:
        x5, x6 = x6, x5
    if x8 < x7:
        x7, x8 = x8, x7
    a[:] = [x0, x1, x2, x3, x4, x5, x6, x7, x8]
    return a
