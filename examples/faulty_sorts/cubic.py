def restart_sort(a):
    """Slow, but right."""
    i = 1
    while i < len(a):
        if a[i] < a[i - 1]:
            a[i - 1], a[i] = a[i], a[i - 1]
            i = 0
        i += 1
