from bisect import insort

CUTOFF = 32


def hybrid_sort(a):
    result = []
    if len(a) <= CUTOFF:
        for value in a:
            insort(result, value)
        return result
    left, right = hybrid_sort(a[: len(a) // 2]), hybrid_sort(a[len(a) // 2 :])
    while left and right:
        result.append((right if right[0] < left[0] else left).pop(0))
    return result + right
