def counting_sort(a):
    counts = [0] * (max(a, default=0) + 1)
    for value in a:
        counts[value] += 1
    return [value for value, count in enumerate(counts) for _ in range(count)]
