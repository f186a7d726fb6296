def quicksort(a, lo, hi):
    if lo >= hi:
        return
    pivot = a[(lo + hi) // 2]
    i, j = lo, hi
    while i < j:
        while a[i] < pivot:
            i += 1
        while a[j] > pivot:
            j -= 1
        a[i], a[j] = a[j], a[i]
    quicksort(a, lo, i - 1)
    quicksort(a, i + 1, hi)
