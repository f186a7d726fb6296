def shell_sort(a):
    """Insertion sort over shrinking gaps, with Knuth's sequence 1, 4, 13, 40, ..."""
    gap = 1
    while gap < len(a) // 3:
        gap = 3 * gap + 1
    while gap > 0:
        for i in range(gap, len(a)):
            value = a[i]
            j = i
            while j >= gap and value < a[j - gap]:
                a[j] = a[j - gap]
                j -= gap
            a[j] = value
        gap //= 3
