def quicksort(a, lo, hi):
    """Sort a[lo], ..., a[hi]. Only the smaller side recurses, so the stack stays shallow."""
    while lo < hi:
        left_end, right_start = partition(a, lo, hi)
        if left_end - lo < hi - right_start:
            quicksort(a, lo, left_end)
            lo = right_start
        else:
            quicksort(a, right_start, hi)
            hi = left_end


def partition(a, lo, hi):
    """Hoare's scheme, around the middle element."""
    pivot = a[(lo + hi) // 2]
    i, j = lo, hi
    while i <= j:
        while a[i] < pivot:
            i += 1
        while pivot < a[j]:
            j -= 1
        if i <= j:
            a[i], a[j] = a[j], a[i]
            i += 1
            j -= 1
    return j, i
