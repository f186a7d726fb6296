def heapsort(a):
    """Build a heap with the largest element on top, then move the top to the end, repeatedly."""
    for root in range(len(a) // 2 - 1, -1, -1):
        sift_down(a, root, len(a))
    for end in range(len(a) - 1, 0, -1):
        a[0], a[end] = a[end], a[0]
        sift_down(a, 0, end)


def sift_down(a, root, end):
    child = 2 * root + 1
    while child < end:
        if child + 1 < end and a[child] < a[child + 1]:
            child += 1
        if a[root] >= a[child]:
            return
        a[root], a[child] = a[child], a[root]
        root = child
        child = 2 * root + 1
