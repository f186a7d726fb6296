def insertion_sort(a):
    """Slide each element left, past those that are larger."""
    for i in range(1, len(a)):
        value = a[i]
        j = i
        while j > 0 and value < a[j - 1]:
            a[j] = a[j - 1]
            j -= 1
        a[j] = value
